// The names of vendors and devices.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gems/device.h"
#include "runtime/device/vendor_record.h"

namespace gems {

/// A device that someone has asked for, and which may not exist.
struct DeviceRequest {
  const VendorRecord* vendor = nullptr;
  int index = 0;

  static DeviceRequest of(Device device);
  /// The vendor's device for this process: its first, or under MPI the local rank's.
  static DeviceRequest own(const VendorRecord& vendor);
  /// Throws `usage` unless `name` is well-formed and of a known vendor, and `unavailable` for a
  /// shortcut that leads nowhere.
  static DeviceRequest parse(std::string_view name);
  /// What `default_device` opens. The CPU stands in, with a warning, where the policy lets it.
  static DeviceRequest for_default_device();

  /// Why it cannot be opened, as a sentence. Empty if it can.
  std::string obstacle() const;
  /// Throws `unavailable`.
  Device open() const;
};

/// The vendor of a kind of processor: arm for "aarch64", and cpu where no record names the kind.
const VendorRecord& processor_vendor(std::string_view machine);
/// Whose device the word "cpu" means, and holds the host's tensors: this processor's vendor, or cpu
/// if `GEMS_VENDOR` says so at the first call.
const VendorRecord& host_vendor();

/// The vendors that `word` can mean, as a name, a kind or an alias; first the one that it does
/// mean. Throws `usage` if there is none.
std::vector<const VendorRecord*> vendors_called(std::string_view word);
inline const VendorRecord& vendor_called(std::string_view word) { return *vendors_called(word)[0]; }

/// Like "cuda:0"; with the vendor's name where the kind means another vendor.
std::string device_id(const VendorRecord& vendor, int index);

/// That of this thread's innermost `DeviceScope`, or null.
inline constinit thread_local const DeviceState* scoped_device = nullptr;

/// The first part of its devices' shortcuts.
const std::string& api_of(const VendorRecord& vendor);

/// Whether its driver may be started though no one has named it. `GEMS_VENDOR` keeps all others
/// closed, but for the CPU's.
bool is_within_reach(const VendorRecord& vendor);

}  // namespace gems
