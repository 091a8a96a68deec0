#pragma once

#include <atomic>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "gems/device.h"
#include "gems/export.h"

namespace gems {

/// A maker of devices, as its record describes it.
struct Vendor {
  std::string name;
  /// PyTorch's word for its devices, such as "cuda". Several vendors may share it.
  std::string device_name;
  /// PyTorch's dispatch key, such as "PrivateUse1". Several vendors may share it.
  std::string dispatch_key;
  /// A ceiling, which a device may lower.
  Capabilities capabilities;
  /// The built-in driver that runs its devices. Empty if it needs a plug-in.
  std::string driver;
};

/// The steps of detection, in order. The first that finds a vendor ends it.
enum class DetectionSource {
  env,         ///< `GEMS_VENDOR`.
  quick,       ///< A host attribute, a library that is loaded already, or device nodes.
  library,     ///< A plug-in's own hook.
  probe,       ///< A vendor's command-line tool.
  by_default,  ///< Nothing was found, so the CPU.
};

/// "env", "quick", "library", "probe" or "default".
GEMS_API std::string_view to_string(DetectionSource source);

/// What one step learnt about one vendor. The result is for people to read.
struct DetectionAttempt {
  DetectionSource source;
  std::string vendor;
  std::string result;
};

/// The vendor that was chosen, by which step, and all that was tried on the way.
struct Detection {
  Vendor vendor;
  DetectionSource source;
  std::vector<DetectionAttempt> tried;
};

/// Chooses the default vendor, and starts no driver to do so. Any thread may call any member.
class GEMS_API DeviceDetector {
 public:
  /// The process's detector, which is never destroyed. The first call detects, which can take as
  /// long as `GEMS_PROBE_TIMEOUT_MS`; other threads wait for it, so the log sink must not call
  /// this. A forked child keeps the answer, or detects for itself if there was none yet. Throws
  /// `bad_setting` if a variable has a bad value, and then the next call tries again.
  static const DeviceDetector& instance();

  /// Tells the quick check that the host framework has this attribute, as PyTorch has "npu" once
  /// that extension is imported. Call it before `instance()`, whose answer never changes: a later
  /// call reaches only detectors made afterwards, and warns if it points to another vendor.
  static void declare_host_attribute(std::string_view name);

  /// Every known vendor, highest priority first. Detects nothing.
  static std::vector<Vendor> vendors();

  /// Detects afresh, with `root` standing for "/" wherever a record names a system file. Tools on
  /// `PATH` still run. Throws `bad_setting`, and `io` if `root` is not a folder.
  explicit DeviceDetector(const std::filesystem::path& root);

  const std::string& vendor_name() const { return detection_.vendor.name; }
  const std::string& device_name() const { return detection_.vendor.device_name; }
  const std::string& dispatch_key() const { return detection_.vendor.dispatch_key; }

  /// The vendor's flags, less the types in `GEMS_DISABLE_TYPES`.
  bool supports_fp64() const;
  bool supports_bf16() const;
  bool supports_int64() const;

  /// How many devices the vendor has here; 0 if its driver does not open. The first call starts
  /// that driver.
  int device_count() const;

  const Detection& detection() const { return detection_; }

 private:
  Detection detection_;
  mutable std::atomic<int> device_count_ = -1;
};

}  // namespace gems
