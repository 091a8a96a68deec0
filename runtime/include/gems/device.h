#pragma once

#include <string>
#include <string_view>

#include "gems/export.h"

namespace gems {

/// The optional element types that a vendor or a device has.
struct Capabilities {
  bool fp64 = true;
  bool bf16 = true;
  bool int64 = true;

  bool operator==(const Capabilities&) const = default;
};

/// A device that works. It is a handle: cheap to copy, and valid until the process ends.
class GEMS_API Device {
 public:
  /// The CPU.
  constexpr Device() = default;

  /// Opens "cpu", "cuda:1", "VENDOR:N", or a bare index of the detected vendor. Throws `usage` if
  /// that is not a device's name, and `unavailable`, with the cause, if there is no such device.
  static Device open(std::string_view name);

  /// The full name, such as "cpu:0".
  std::string id() const;
  const std::string& vendor() const;
  /// The instruction set that kernels are compiled for, such as "x86-64-v4".
  std::string arch() const;
  /// The vendor's flags, less the types in `GEMS_DISABLE_TYPES`.
  Capabilities capabilities() const;

  bool operator==(const Device&) const = default;

 private:
  friend struct DeviceState;
  const struct DeviceState* state_ = nullptr;
};

/// Where new tensors go: `GEMS_DEVICE`, else the first device of the detector's vendor. If that
/// does not work, a vendor that was named is an error, and for a detected one the CPU stands in.
GEMS_API Device default_device();

}  // namespace gems
