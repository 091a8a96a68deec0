// What works on this machine, what does not, and what to do about it: for `gems doctor`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gems/device.h"

namespace gems {

/// Both are empty if all is well.
struct Diagnosis {
  std::string failure;
  std::string advice;
};

/// What came of running a tiny kernel on a device.
struct DeviceTrial : Diagnosis {
  Device device;
  /// Why only its memory was tried, though nothing failed. Else empty.
  std::string limit;
};

enum class Health {
  working,    ///< It has devices, and all of them work.
  failed,     ///< There is a sign of it, or it was chosen, but it does not work.
  absent,     ///< There is no sign of it.
  not_tried,  ///< `GEMS_VENDOR` keeps its driver closed.
};

struct VendorSurvey : Diagnosis {
  std::string vendor;
  Health health = Health::absent;
  std::string record;  ///< Its vendor.toml; empty for a built-in one.
  std::string plugin;  ///< The library that the record names, if any.
  /// What each of detection's checks says, also those that detection did not come to.
  std::vector<std::string> evidence;
  std::vector<DeviceTrial> devices;
};

struct BundleSurvey {
  std::string file;
  std::string failure;  ///< Why it cannot be loaded. Empty if it can.
  std::size_t kernels = 0;
  std::vector<std::string> targets;
  std::vector<std::string> devices;  ///< Those here that run some of its code.
};

/// Its own diagnosis is that of what the environment chooses: the device that `GEMS_DEVICE` names,
/// and the detector's vendor, unless that was only detected and a device is named. Before those
/// comes a bundle that cannot be loaded.
struct Survey : Diagnosis {
  std::vector<VendorSurvey> vendors;  ///< Highest priority first.
  /// The records and the folders on `GEMS_VENDOR_PATH` that were left out, each with its cause.
  std::vector<std::string> bad_records;
  std::vector<BundleSurvey> bundles;
  std::string compiler;           ///< The program.
  std::string compiler_obstacle;  ///< Why it cannot be used. Empty if it can.
  std::string cache;              ///< The folder for kernels. Empty if there is no usable one.
};

inline namespace internal {

/// "working", "failed", "absent" or "not tried".
GEMS_API std::string_view to_string(Health health);

/// Runs every probe, starts every driver and tries every device. With `GEMS_VENDOR` set it runs no
/// probe, and starts only the drivers of that vendor, of `GEMS_DEVICE` and of the CPU. What does
/// not work is in the result; it throws only `bad_setting`.
GEMS_API Survey survey();

/// "plugin" if the vendor's plug-in brings its driver, else the built-in one that its record names,
/// else empty. Loads the plug-in, and starts no driver. Throws `usage` for an unknown vendor.
GEMS_API std::string driver_of(std::string_view vendor);

}  // namespace internal
}  // namespace gems
