#include "gems/devices.h"
#include "gems/tensor.h"
#include "runtime/core/error.h"
#include "runtime/core/log.h"
#include "runtime/core/text.h"
#include "runtime/device/device_count.h"
#include "runtime/device/device_state.h"
#include "runtime/device/queue.h"
#include "runtime/device/request.h"

namespace gems {
namespace {

/// Why the device does not really work, as a sentence. A driver may list one that is dead or full.
std::string fault_of(const DeviceRequest& request) {
  if (std::string obstacle = request.obstacle(); !obstacle.empty()) return obstacle;
  const Device device = request.open();
  try {
    // The caller's stream may be busy, or hold a failure that is not ours to take.
    const StreamScope own(Queue::unscoped(DeviceState::of(device)));
    const Tensor probe = Tensor::empty({}, DType::i32, device);
    // Two, since the memory may still hold one from an earlier try.
    for (const std::int32_t value : {0x6e35, -0x6e35}) {
      probe.set({}, value);
      if (probe.at({}).to_int() == value) continue;
      return fmt::format("{} does not give back what is written to it.", device.id());
    }
    return {};
  } catch (const Error& error) {
    return fmt::format("{} does not work: {}", device.id(), error.what());
  }
}

/// The device if it works. Else adds why not to `faults`.
std::optional<Device> if_working(const DeviceRequest& request, std::vector<std::string>& faults) {
  std::string fault = fault_of(request);
  if (fault.empty()) return request.open();
  faults.push_back(std::move(fault));
  return std::nullopt;
}

/// The first device that works: of the vendor that a kind means, and then of the others of that
/// kind that have any code.
std::optional<Device> first_working(const std::vector<const VendorRecord*>& vendors, bool is_named,
                                    std::vector<std::string>& faults) {
  for (const VendorRecord* vendor : vendors) {
    const bool is_meant = vendor == vendors.front();
    const bool has_code =
        fits_this_machine(*vendor) && !(vendor->driver.empty() && vendor->plugin.empty());
    if (!(is_meant && is_named) && !(is_within_reach(*vendor) && (is_meant || has_code))) continue;
    if (const auto device = if_working(DeviceRequest::own(*vendor), faults)) return device;
    if (settings().placement.policy == RunPolicy::mpi) continue;  // The rest are other ranks'.
    for (int index = 1; index < count_devices(*vendor); ++index) {
      if (const auto device = if_working({vendor, index}, faults)) return device;
    }
  }
  return std::nullopt;
}

/// All are checked, also those that are never reached.
std::vector<std::vector<const VendorRecord*>> kinds_in(std::string_view preference) {
  std::vector<std::string> words = split(preference, ',');
  std::erase(words, "");
  if (words.empty()) return kinds_in(kDefaultPreference);
  std::vector<std::vector<const VendorRecord*>> kinds;
  kinds.reserve(words.size());
  for (const std::string& word : words) kinds.push_back(vendors_called(word));
  return kinds;
}

Device resolve(const std::string& spec, std::string_view preference) {
  std::vector<std::string> faults;
  if (spec == "auto") {
    for (const auto& kind : kinds_in(preference)) {
      if (const auto device = first_working(kind, /*is_named=*/false, faults)) return *device;
      for (const std::string& fault : std::exchange(faults, {})) {
        log(LogLevel::info, "[resolve] " + fault);
      }
    }
    return {};
  }
  if (preference != kDefaultPreference) kinds_in(preference);
  const bool is_kind = spec.find_first_of(":,") == std::string::npos && !parse_integer(spec);
  const auto device = is_kind ? first_working(vendors_called(spec), /*is_named=*/true, faults)
                              : if_working(DeviceRequest::parse(spec), faults);
  if (device) return *device;
  fail(ErrorCode::unavailable, "[resolve] '{}' is not available. {} Ask for auto or cpu.", spec,
       fmt::join(faults, " "));
}

}  // namespace

Resolution resolve_device(std::string_view spec, std::string_view preference) {
  const std::string requested = trim(spec).empty() ? "auto" : normalized(spec);
  const Device device = resolve(requested, preference);
  return {.device = device, .requested = requested, .resolved = device.id()};
}

Device training_device() { return resolve("auto", "xpu,cuda,cpu"); }

PrecisionAdvice precision_advice(Device device) {
  if (device.kind() == "xpu") return {"xpu", true, DType::f16};
  if (device.kind() == "cuda") {
    return {"cuda", true, device.capabilities().bf16 ? DType::bf16 : DType::f16};
  }
  return {"cpu", false, DType::f32};
}

}  // namespace gems
