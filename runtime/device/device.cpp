#include "gems/device.h"

#include <algorithm>
#include <map>

#include "runtime/core/error.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/log.h"
#include "runtime/core/settings.h"
#include "runtime/core/text.h"
#include "runtime/device/device_count.h"
#include "runtime/device/once.h"
#include "runtime/device/target.h"

namespace gems {

/// What a `Device` is a handle to. There is one for each device that was opened.
struct DeviceState {
  const VendorRecord* vendor;
  const Driver* driver;
  int index;

  static const DeviceState& of(Device device);
  static Device handle(const DeviceState& state);
};

namespace {

const Driver* driver_of(const VendorRecord& vendor) {
  const auto drivers = builtin_drivers();
  const auto found = std::ranges::find(drivers, vendor.driver, &Driver::name);
  return found == drivers.end() ? nullptr : *found;
}

const DeviceState& host() {
  static constinit Once<DeviceState> state;
  return state.get([] {
    const DeviceRequest request{.vendor = &vendor_called("cpu")};
    if (const std::string obstacle = request.obstacle(); !obstacle.empty()) {
      fail(ErrorCode::unavailable, "[device] {}", obstacle);
    }
    return DeviceState{.vendor = request.vendor, .driver = driver_of(*request.vendor), .index = 0};
  });
}

Capabilities enabled_part_of(const Capabilities& ceiling) {
  const Capabilities& enabled = settings().enabled_types;
  return {.fp64 = ceiling.fp64 && enabled.fp64,
          .bf16 = ceiling.bf16 && enabled.bf16,
          .int64 = ceiling.int64 && enabled.int64};
}

/// Whether no one has asked for the default vendor by name.
bool was_only_detected() {
  return settings().device.empty() &&
         DeviceDetector::instance().detection().source != DetectionSource::env;
}

}  // namespace

const DeviceState& DeviceState::of(Device device) {
  return device.state_ ? *device.state_ : host();
}

Device DeviceState::handle(const DeviceState& state) {
  struct Opened {
    ForkSafeMutex mutex;
    std::map<std::pair<const VendorRecord*, int>, DeviceState> states;
  };
  Device device;
  if (state.vendor == host().vendor) return device;
  auto& opened = immortal<Opened>();
  const std::scoped_lock lock(opened.mutex);
  device.state_ = &opened.states.try_emplace({state.vendor, state.index}, state).first->second;
  return device;
}

int count_devices(const VendorRecord& vendor) {
  const Driver* driver = driver_of(vendor);
  return driver && fits_this_machine(vendor) ? driver->device_count() : 0;
}

Target Target::of(Device device) {
  const DeviceState& state = DeviceState::of(device);
  return {.vendor = state.vendor,
          .driver = state.driver,
          .index = state.index,
          .arch = state.driver->arch(state.index),
          .capabilities = enabled_part_of(state.vendor->capabilities)};
}

Target Target::of(const VendorRecord& vendor, std::string_view arch) {
  const Driver* driver = fits_this_machine(vendor) ? driver_of(vendor) : nullptr;
  if (driver && !arch.empty()) {
    const auto archs = driver->archs();
    const auto known = std::ranges::find(archs, arch);
    if (known == archs.end()) {
      fail(ErrorCode::usage, "{} has no arch '{}'. Its archs are: {}.", vendor.name, arch,
           fmt::join(archs, ", "));
    }
    arch = *known;
  } else if (driver && driver->device_count() > 0) {
    arch = driver->arch(0);
  }
  return {.vendor = &vendor,
          .driver = driver,
          .arch = arch,
          .capabilities = enabled_part_of(vendor.capabilities)};
}

Target Target::parse(std::string_view name) {
  const auto parts = split(normalized(name), ':');
  if (parts.size() > 2 || parts.back().empty()) {
    fail(ErrorCode::usage, "'{}' is not a target. Write one like cpu or cpu:x86-64-v3.", name);
  }
  const std::string_view arch = parts.size() == 2 ? parts[1] : std::string_view();
  const Target target = of(vendor_called(parts[0]), arch);
  if (!target.driver) {
    fail(ErrorCode::unavailable,
         "This build of Gems has no back end for the target '{}'. It has one for cpu.", name);
  }
  return target;
}

std::string Target::device_id() const { return fmt::format("{}:{}", vendor->device_name, index); }

std::string Target::name() const { return fmt::format("{}:{}", driver->name(), arch); }

const VendorRecord& vendor_called(std::string_view word) {
  if (const VendorRecord* vendor = find_vendor(word)) return *vendor;
  const std::string wanted = normalized(word);
  std::vector<const VendorRecord*> sharing;
  std::vector<std::string> words;
  for (const VendorRecord& vendor : vendor_records()) {
    if (vendor.device_name == wanted || std::ranges::count(vendor.aliases, wanted) > 0) {
      sharing.push_back(&vendor);
    }
    words.insert(words.end(), {vendor.name, vendor.device_name});
  }
  if (sharing.empty()) {
    fail(ErrorCode::usage, "No vendor or device is called '{}'.{} `gems vendors` lists them.", word,
         suggestion(word, words));
  }
  if (sharing.size() == 1) return *sharing.front();
  // A shared word means the detected vendor, else the one whose driver goes by that word.
  const std::string& detected = DeviceDetector::instance().vendor_name();
  return **std::ranges::max_element(sharing, {}, [&](const VendorRecord* vendor) {
    return std::pair(vendor->name == detected, vendor->driver == wanted);
  });
}

DeviceRequest DeviceRequest::parse(std::string_view name) {
  const std::string text = normalized(name);
  const std::size_t colon = text.find(':');
  const bool is_bare_index =
      !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
  const std::string word = is_bare_index ? "" : text.substr(0, colon);
  const std::string digits = is_bare_index                ? text
                             : colon == std::string::npos ? "0"
                                                          : text.substr(colon + 1);
  const std::int64_t index = digits.starts_with('-') ? -1 : parse_integer(digits).value_or(-1);
  if (index < 0 || index > INT32_MAX || (word.empty() && !is_bare_index)) {
    fail(ErrorCode::usage, "'{}' is not a device. Write one like cpu, cuda:1, amd:0 or 1.", name);
  }
  return {.vendor = &vendor_called(is_bare_index ? DeviceDetector::instance().vendor_name() : word),
          .index = static_cast<int>(index)};
}

DeviceRequest DeviceRequest::by_default() {
  try {
    return parse(settings().device.empty() ? "0" : settings().device);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::usage) throw;
    fail(ErrorCode::bad_setting, "GEMS_DEVICE is bad: {}", error.what());
  }
}

DeviceRequest DeviceRequest::for_default_device() {
  const DeviceRequest request = by_default();
  const std::string obstacle = request.obstacle();
  const Fallback policy = settings().fallback;
  if (obstacle.empty() || policy == Fallback::error || !was_only_detected()) return request;
  if (policy == Fallback::warn) {
    warn_once("stand-in", fmt::format("[device] The vendor was detected, but {} The CPU stands in. "
                                      "Set GEMS_DEVICE=cpu to choose it.",
                                      obstacle));
  }
  return {.vendor = host().vendor};
}

std::string DeviceRequest::obstacle() const {
  const int count = count_devices(*vendor);
  if (index < count) return {};
  std::string cause =
      fmt::format("it has {} device{}, counted from 0", count, count == 1 ? "" : "s");
  if (!fits_this_machine(*vendor)) {
    cause = fmt::format("it exists only on {} machines", vendor->machine);
  } else if (vendor->driver.empty()) {
    cause = "it needs a plug-in that brings its driver, and none is loaded";
  } else if (!driver_of(*vendor)) {
    cause = fmt::format("this build of Gems has no {} driver", vendor->driver);
  }
  return fmt::format("{} has no usable device {}:{} here: {}.", vendor->name, vendor->device_name,
                     index, cause);
}

Device DeviceRequest::open() const {
  if (const std::string why = obstacle(); !why.empty()) {
    fail(ErrorCode::unavailable,
         "[device] {} `gems explain` shows its routes without one. To run on the CPU, pass "
         "--device cpu or set GEMS_DEVICE=cpu.",
         why);
  }
  return DeviceState::handle({.vendor = vendor, .driver = driver_of(*vendor), .index = index});
}

Device Device::open(std::string_view name) { return DeviceRequest::parse(name).open(); }

std::string Device::id() const { return Target::of(*this).device_id(); }

const std::string& Device::vendor() const { return DeviceState::of(*this).vendor->name; }

std::string Device::arch() const { return std::string(Target::of(*this).arch); }

Capabilities Device::capabilities() const { return Target::of(*this).capabilities; }

Device default_device() {
  const DeviceRequest request = DeviceRequest::for_default_device();
  if (const std::string obstacle = request.obstacle(); !obstacle.empty() && was_only_detected()) {
    fail(ErrorCode::unavailable,
         "[device] The vendor was detected, but {} To run on the CPU, set GEMS_DEVICE=cpu or "
         "GEMS_FALLBACK=allow.",
         obstacle);
  }
  return request.open();
}

}  // namespace gems
