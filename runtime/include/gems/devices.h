// Finding and choosing devices. Listing them starts every vendor's driver; with `GEMS_VENDOR` set,
// only that vendor's and the CPU's. A vendor whose driver fails has no devices.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gems/device.h"
#include "gems/dtype.h"

namespace gems {

/// Devices that can work together. Most APIs have just one platform.
struct Platform {
  /// The first part of its devices' shortcuts: the built-in driver's name, such as "cuda" or
  /// "opencl"; for a vendor from outside, the vendor's.
  std::string api;
  int index = 0;
  std::string name;
  std::vector<Device> devices;
};

/// Those that have a device, highest vendor priority first.
GEMS_API std::vector<Platform> platforms();

struct DeviceFilter {
  /// Regular expressions, searched in the name. A device must match one, unless there is none.
  std::vector<std::string> include = {};
  /// It must match none of these.
  std::vector<std::string> exclude = {};
  /// Keeps the first of each name.
  bool unique_only = false;
  /// Drops devices whose largest work-group is 1.
  bool exclude_pure_parallel = false;
};

/// In the order of `platforms()`. Throws `usage` if an expression is malformed.
GEMS_API std::vector<Device> devices(const DeviceFilter& filter = {});

/// `devices()[index]`. Throws `unavailable` if there are too few.
GEMS_API Device device_at(int index);

/// The first `count` devices of the first platform on which that many pass the filter. Throws
/// `unavailable` if there is no such platform.
GEMS_API std::vector<Device> select_devices(int count, const DeviceFilter& filter = {});

struct Resolution {
  Device device;
  std::string requested;  ///< Trimmed, in lower case, and "auto" for an empty one.
  std::string resolved;   ///< The device's id.
};

inline constexpr std::string_view kDefaultPreference = "cuda,npu,xpu,dml,mps,cpu";

/// `spec` is "auto", a kind, or what `Device::open` takes. "auto" gives the first kind in
/// `preference` of which a device takes a value and gives it back, else the CPU. Anything else that
/// does not work is `unavailable`, with what is missing. An empty text stands for the default.
GEMS_API Resolution resolve_device(std::string_view spec = "auto",
                                   std::string_view preference = kDefaultPreference);

/// An xpu, else a cuda device, else the CPU.
GEMS_API Device training_device();

struct PrecisionAdvice {
  std::string amp_backend;  ///< For PyTorch's autocast: "xpu", "cuda" or "cpu".
  bool mixed_precision;     ///< Whether it pays.
  DType dtype;              ///< The type to compute in.
};

GEMS_API PrecisionAdvice precision_advice(Device device);

}  // namespace gems
