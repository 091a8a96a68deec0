#include "runtime/core/error.h"
#include "runtime/core/log.h"
#include "runtime/device/device_state.h"
#include "runtime/device/request.h"

namespace gems {
namespace {

constinit std::atomic<const DeviceState*> process_wide = nullptr;

/// Null if the program has chosen none.
const DeviceState* chosen() { return scoped_device ? scoped_device : process_wide.load(); }

void announce(Device device, std::string_view whose) {
  if (!is_logged(LogLevel::info)) return;
  log(LogLevel::info, fmt::format("[device] {} default device is {}.", whose, to_string(device)));
}

/// Whether no one has asked for the default vendor by name.
bool was_only_detected() {
  return settings().device.empty() &&
         DeviceDetector::instance().detection().source != DetectionSource::env;
}

DeviceRequest from_environment() {
  if (settings().device.empty()) {
    return DeviceRequest::own(*find_vendor(DeviceDetector::instance().vendor_name()));
  }
  try {
    return DeviceRequest::parse(settings().device);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::usage) throw;
    fail(ErrorCode::bad_setting, "GEMS_DEVICE is bad: {}", error.what());
  }
}

}  // namespace

DeviceRequest DeviceRequest::for_default_device() {
  if (const DeviceState* state = chosen()) return of(state->handle());
  const DeviceRequest request = from_environment();
  const std::string obstacle = request.obstacle();
  const Fallback policy = settings().fallback;
  if (obstacle.empty() || policy == Fallback::error || !was_only_detected()) return request;
  if (policy == Fallback::warn) {
    warn_once("stand-in", fmt::format("[device] The vendor was detected, but {} The CPU stands in. "
                                      "Set GEMS_DEVICE=cpu to choose it.",
                                      obstacle));
  }
  return of(Device());
}

Device default_device() {
  if (const DeviceState* state = chosen()) return state->handle();
  static constinit thread_local std::pair<const Settings*, Device> last;
  const Settings* now = &settings();
  if (last.first == now) return last.second;
  const DeviceRequest request = DeviceRequest::for_default_device();
  if (const std::string obstacle = request.obstacle(); !obstacle.empty() && was_only_detected()) {
    fail(ErrorCode::unavailable,
         "[device] The vendor was detected, but {} To run on the CPU, set GEMS_DEVICE=cpu or "
         "GEMS_FALLBACK=allow.",
         obstacle);
  }
  const Device device = request.open();
  static constinit std::atomic<const DeviceState*> announced = nullptr;
  const DeviceState* state = &DeviceState::of(device);
  if (announced != state && announced.exchange(state) != state) announce(device, "The");
  last = {now, device};
  return device;
}

void set_default_device(Device device) {
  announce(device, "The");
  process_wide = &DeviceState::of(device);
}

DeviceScope::DeviceScope(Device device) : outer_(scoped_device) {
  announce(device, "This thread's");
  scoped_device = &DeviceState::of(device);
}

DeviceScope::~DeviceScope() { scoped_device = outer_; }

}  // namespace gems
