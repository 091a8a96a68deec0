#include "runtime/device/request.h"

#include <algorithm>

#include "gems/devices.h"
#include "runtime/core/error.h"
#include "runtime/core/log.h"
#include "runtime/core/text.h"
#include "runtime/device/device_count.h"
#include "runtime/device/device_state.h"
#include "runtime/device/once.h"
#include "runtime/device/system.h"

namespace gems {
namespace {

[[noreturn]] void refuse_name(std::string_view name) {
  fail(ErrorCode::usage,
       "'{}' is not a device. Write one like cpu, cuda:1, VENDOR:0, 1 or API,0,1.", name);
}

int parse_index(std::string_view digits, std::string_view name) {
  const std::int64_t index = digits.starts_with('-') ? -1 : parse_integer(digits).value_or(-1);
  if (index < 0 || index > INT32_MAX) refuse_name(name);
  return static_cast<int>(index);
}

DeviceRequest parse_shortcut(const std::vector<std::string>& parts, std::string_view name) {
  if (parts.size() != 3 || parts[0].empty()) refuse_name(name);
  const int platform = parse_index(parts[1], name);
  const int place = parse_index(parts[2], name);
  const auto& records = vendor_records();
  const auto owner = std::ranges::find_if(records, [&](const VendorRecord& vendor) {
    return api_of(vendor) == parts[0] && fits_this_machine(vendor);
  });
  const bool is_owned = owner != records.end() && parts[0] != "cpu";
  const Driver& driver = Driver::of(is_owned ? *owner : vendor_called(parts[0]));
  if (driver.devices.empty()) return {.vendor = &driver.vendor};
  std::vector<std::string> shortcuts;
  for (const auto& device : driver.devices) {
    if (device->platform == platform && device->place == place)
      return DeviceRequest::of(device->handle());
    shortcuts.push_back(device->handle().shortcut());
  }
  fail(ErrorCode::unavailable, "[device] There is no device {}. {} has {}.", trim(name),
       driver.vendor.name, fmt::join(shortcuts, " and "));
}

}  // namespace

const VendorRecord& processor_vendor(std::string_view machine) {
  for (const VendorRecord& vendor : vendor_records()) {
    // Every vendor needs the host's device, so a plug-in, which may fail to load, is not trusted.
    const bool is_plain = vendor.device_name == "cpu" && vendor.driver == "cpu" &&
                          vendor.plugin.empty() && vendor.is_default;
    if (is_plain && vendor.machine == machine) return vendor;
  }
  return *find_vendor("cpu");
}

const VendorRecord& host_vendor() {
  static constinit Once<const VendorRecord*> vendor;
  return *vendor.get([] {
    const VendorRecord* named = find_vendor(settings().vendor);
    return named && named->name == "cpu" ? named : &processor_vendor(this_machine());
  });
}

std::vector<const VendorRecord*> vendors_called(std::string_view word) {
  const std::string wanted = normalized(word);
  std::vector<const VendorRecord*> sharing;
  for (const VendorRecord& vendor : vendor_records()) {
    if (vendor.name == wanted || vendor.device_name == wanted ||
        std::ranges::count(vendor.aliases, wanted) > 0) {
      sharing.push_back(&vendor);
    }
  }
  if (sharing.empty()) {
    std::vector<std::string> words;
    for (const VendorRecord& vendor : vendor_records())
      words.insert(words.end(), {vendor.name, vendor.device_name});
    fail(ErrorCode::usage, "No vendor or device is called '{}'.{} `gems vendors` lists them.", word,
         suggestion(word, words));
  }
  if (sharing.size() == 1) return sharing;
  // A shared word means the vendor of that name, else the detected one, else the one whose API goes
  // by that word, else one that has code. But "cpu" is always the host's device.
  const std::string& first = wanted == "cpu"       ? host_vendor().name
                             : find_vendor(wanted) ? wanted
                                                   : DeviceDetector::instance().vendor_name();
  const auto meant = std::ranges::max_element(sharing, {}, [&](const VendorRecord* vendor) {
    return std::tuple(vendor->name == first, api_of(*vendor) == wanted, vendor->driver == wanted,
                      !vendor->driver.empty() || !vendor->plugin.empty());
  });
  std::rotate(sharing.begin(), meant, meant + 1);
  return sharing;
}

std::string device_id(const VendorRecord& vendor, int index) {
  const bool is_meant = &vendor_called(vendor.device_name) == &vendor;
  return fmt::format("{}:{}", is_meant ? vendor.device_name : vendor.name, index);
}

const std::string& api_of(const VendorRecord& vendor) {
  return vendor.is_builtin && !vendor.driver.empty() ? vendor.driver : vendor.name;
}

bool is_within_reach(const VendorRecord& vendor) {
  if (&vendor == &host_vendor()) return true;
  if (vendor.name == "cpu") return false;  // The same processor under another name.
  const VendorRecord* named = find_vendor(settings().vendor);
  return named == nullptr || named == &vendor;
}

DeviceRequest DeviceRequest::of(Device device) {
  const DeviceState& state = DeviceState::of(device);
  return {.vendor = &state.driver.vendor, .index = state.index};
}

DeviceRequest DeviceRequest::own(const VendorRecord& vendor) {
  const Placement& placement = settings().placement;
  const int count = placement.policy == RunPolicy::mpi ? count_devices(vendor) : 0;
  if (count == 0) return {.vendor = &vendor};
  // A launcher that shows each rank just its own device leaves one.
  if (count > 1 && placement.local_size > count) {
    warn_once("shared devices of " + vendor.name,
              fmt::format("[device] {} ranks on this machine share {} devices of {}.",
                          placement.local_size, count, vendor.name));
  }
  return {.vendor = &vendor, .index = placement.local_rank % count};
}

DeviceRequest DeviceRequest::parse(std::string_view name) {
  const std::string text = normalized(name);
  if (std::string_view(text) == "auto") return of(resolve_device().device);
  if (text.find(',') != std::string::npos) return parse_shortcut(split(text, ','), name);
  if (text.find_first_not_of("0123456789") == std::string::npos) {
    const int index = parse_index(text, name);
    return {.vendor = find_vendor(DeviceDetector::instance().vendor_name()), .index = index};
  }
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos) return own(vendor_called(text));
  if (colon == 0) refuse_name(name);
  const int index = parse_index(text.substr(colon + 1), name);
  return {.vendor = &vendor_called(text.substr(0, colon)), .index = index};
}

std::string DeviceRequest::obstacle() const {
  const int count = count_devices(*vendor);
  if (index < count) return {};
  const std::string cause =
      count == 0 ? Driver::of(*vendor).failure
                 : fmt::format("it has {} device{}, counted from 0", count, count == 1 ? "" : "s");
  return fmt::format("{} has no usable device {} here: {}.", vendor->name,
                     device_id(*vendor, index), cause);
}

Device DeviceRequest::open() const {
  if (const std::string why = obstacle(); !why.empty()) {
    fail(ErrorCode::unavailable,
         "[device] {} `gems explain` shows its routes without one. To run on the CPU, pass "
         "--device cpu or set GEMS_DEVICE=cpu.",
         why);
  }
  return Driver::of(*vendor).devices[index]->handle();
}

}  // namespace gems
