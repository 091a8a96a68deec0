#pragma once

#include <string>
#include <string_view>

#include "gems/device.h"
#include "runtime/device/vendor_record.h"

namespace gems {

/// What routing and compiling need to know about a device, which need not be present.
struct Target {
  const VendorRecord* vendor = nullptr;
  const DeviceState* device = nullptr;  ///< Null if it is not present.
  int index = 0;
  /// Empty if it is not known. That of a present device stays at one address for good.
  std::string_view arch;
  Capabilities capabilities;

  static const Target& of(Device device);
  /// Without an `arch`, the vendor's first device if it has one.
  static Target of(const VendorRecord& vendor, std::string_view arch = {});
  /// From "cpu" or "cuda:sm_90". Throws `usage`, or `unavailable` if there is no back end.
  static Target parse(std::string_view name);

  bool is_accelerator() const { return vendor->device_name != "cpu"; }
  /// Whether its kernels are lowered to the threads of a work-group.
  bool is_gpu() const { return !vendor->driver.empty() && vendor->driver != "cpu"; }
  /// Like "mlu:0".
  std::string device_id() const;

  bool operator==(const Target&) const = default;
};

/// Those of a device's types that neither its record, its arch nor `GEMS_DISABLE_TYPES` rules out.
Capabilities usable_types(const VendorRecord& vendor, std::string_view arch,
                          const Capabilities& device = {});

/// Whether `arch` matches a shell pattern.
bool arch_matches(const std::string& pattern, std::string_view arch);

}  // namespace gems
