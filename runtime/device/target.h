#pragma once

#include <string>
#include <string_view>

#include "gems/device.h"
#include "runtime/device/driver.h"
#include "runtime/device/vendor_record.h"

namespace gems {

/// What routing and compiling need to know about a device, which need not be present.
struct Target {
  const VendorRecord* vendor = nullptr;
  const Driver* driver = nullptr;  ///< Null if this build has none for the vendor.
  int index = 0;
  std::string_view arch;  ///< Empty if it is not known.
  Capabilities capabilities;

  static Target of(Device device);
  /// An empty `arch` is that of the vendor's first device, if it has one. `arch` must outlive this.
  static Target of(const VendorRecord& vendor, std::string_view arch = {});
  /// From "cpu" or "cpu:x86-64-v3". Throws `usage`, or `unavailable` if there is no back end.
  static Target parse(std::string_view name);

  bool is_accelerator() const { return vendor->device_name != "cpu"; }
  /// Like "mlu:0".
  std::string device_id() const;
  /// As the compiler takes it, like "cpu:x86-64-v3". Needs a driver.
  std::string name() const;
};

/// A device that someone has asked for, and which may not exist.
struct DeviceRequest {
  const VendorRecord* vendor = nullptr;
  int index = 0;

  /// Throws `usage` unless `name` is well-formed and of a known vendor.
  static DeviceRequest parse(std::string_view name);
  /// What `GEMS_DEVICE` or the detector asks for.
  static DeviceRequest by_default();
  /// The same, but that the CPU stands in, with a warning, where the fallback policy lets it.
  static DeviceRequest for_default_device();

  /// Why it cannot be opened, as a sentence. Empty if it can.
  std::string obstacle() const;
  /// Throws `unavailable`.
  Device open() const;
};

/// The vendor that `word` means: its name, its device's name or an alias. Throws `usage`.
const VendorRecord& vendor_called(std::string_view word);

}  // namespace gems
