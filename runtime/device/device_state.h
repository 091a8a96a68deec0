#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "gems/device.h"
#include "runtime/core/settings.h"
#include "runtime/core/status.h"
#include "runtime/device/allocator.h"
#include "runtime/device/driver.h"
#include "runtime/device/stream_use.h"
#include "runtime/device/target.h"

namespace gems {

/// What a `Device` is a handle to. It is never destroyed.
class DeviceState {
 public:
  DeviceState(const Driver& driver, int index, int place, const gems_device_info& info);

  static const DeviceState& of(Device device) { return device.state_ ? *device.state_ : host(); }
  static const DeviceState& host();
  Device handle() const;

  /// What also depends on the settings.
  struct Profile {
    const Settings* settings;
    DeviceParameters parameters;
    Target target;
  };
  const Profile& profile() const {
    const Profile* last = profile_.load(std::memory_order_acquire);
    return last != nullptr && last->settings == &settings() ? *last : find_profile();
  }

  /// Calls a function of the driver for this device, and throws its failure.
  template <class Function, class... Args>
  void call(std::string_view operation, Function gems_driver::* function, Args... args) const {
    const gems_status status = (driver.table->*function)(driver.self, index, args...);
    if (status != GEMS_OK) fail_in(operation, status);
  }

  std::string id() const;

  const Driver& driver;
  const int index;
  const int platform;
  const int place;  ///< Among its platform's devices.
  const std::string name;
  const std::string platform_name;
  const std::optional<std::uintptr_t> native_handle;
  /// Whether the driver has streams of its own.
  const bool has_streams;
  /// Whether the host may read and write its memory in place. Never where it has streams.
  const bool is_addressable;

  mutable Allocator allocator;
  mutable Holds holds;

 private:
  const Profile& find_profile() const;
  [[noreturn, gnu::cold]] void fail_in(std::string_view operation, gems_status status) const;

  const bool is_host_;
  mutable std::atomic<const Profile*> profile_ = nullptr;
  mutable ForkSafeMutex mutex_;
  mutable std::map<const Settings*, Profile> profiles_;
  mutable std::set<std::string> archs_;
};

}  // namespace gems
