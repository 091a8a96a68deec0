#include "gems/device.h"

#include <algorithm>
#include <ostream>

#include "runtime/core/error.h"
#include "runtime/core/text.h"
#include "runtime/device/device_state.h"
#include "runtime/device/request.h"

namespace gems {
namespace {

/// The vendors whose driver speaks `api`, or would if this build had it; the detected one first.
std::vector<const VendorRecord*> vendors_speaking(std::string_view api) {
  const std::string wanted = normalized(api);
  std::vector<const VendorRecord*> vendors;
  std::vector<std::string> apis;
  for (const VendorRecord& vendor : vendor_records()) {
    const gems_driver* table = Driver::table_for(vendor);
    apis.push_back(table ? normalized(table->api) : vendor.driver);
    if (apis.back() == wanted && !wanted.empty()) vendors.push_back(&vendor);
  }
  if (vendors.empty()) {
    fail(ErrorCode::usage, "[device] No driver has the API '{}'.{}", api, suggestion(api, apis));
  }
  if (vendors.size() > 1) {
    const auto detected =
        std::ranges::find(vendors, DeviceDetector::instance().vendor_name(), &Vendor::name);
    if (detected != vendors.end()) std::rotate(vendors.begin(), detected, detected + 1);
  }
  return vendors;
}

}  // namespace

std::string_view to_string(DeviceType type) {
  constexpr std::array kNames{"accelerator", "gpu", "cpu"};
  return kNames.at(static_cast<std::size_t>(type));
}

Device Device::open(std::string_view name) { return DeviceRequest::parse(name).open(); }

Device Device::from_native(std::string_view api, std::uintptr_t handle) {
  std::vector<std::string> causes;
  for (const VendorRecord* vendor : vendors_speaking(api)) {
    const Driver& driver = Driver::of(*vendor);
    for (const auto& device : driver.devices) {
      if (device->native_handle == handle) return device->handle();
    }
    causes.push_back(
        fmt::format("{}: {}", vendor->name,
                    driver.devices.empty() ? driver.failure : "none of its devices has it"));
  }
  fail(ErrorCode::unavailable, "[device] No driver knows the {} handle {:#x}. {}.", trim(api),
       handle, fmt::join(causes, ". "));
}

std::uintptr_t Device::native_handle() const {
  const auto& handle = DeviceState::of(*this).native_handle;
  if (!handle) fail(ErrorCode::unavailable, "[device] {} has no native handle.", id());
  return *handle;
}

std::string Device::id() const { return DeviceState::of(*this).id(); }

std::string Device::shortcut() const {
  const DeviceState& state = DeviceState::of(*this);
  return fmt::format("{},{},{}", api_of(state.driver.vendor), state.platform, state.place);
}

const std::string& Device::name() const { return DeviceState::of(*this).name; }

const std::string& Device::vendor() const { return DeviceState::of(*this).driver.vendor.name; }

const std::string& Device::kind() const { return DeviceState::of(*this).driver.vendor.device_name; }

int Device::index() const { return DeviceState::of(*this).index; }

const DeviceParameters& Device::parameters() const {
  return DeviceState::of(*this).profile().parameters;
}

std::string to_string(Device device) {
  const std::uint64_t memory = device.parameters().memory;
  return fmt::format("{} ({}, {})", device.id(), device.name(),
                     memory > 0 ? size_in_words(memory) : "memory unknown");
}

std::ostream& operator<<(std::ostream& stream, Device device) {
  return stream << to_string(device);
}

}  // namespace gems
