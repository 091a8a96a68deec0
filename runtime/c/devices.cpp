// Vendors, detection and devices.

#include "gems/devices.h"

#include <climits>

#include "runtime/c/boundary.h"
#include "runtime/core/text.h"
#include "runtime/device/device_count.h"
#include "runtime/device/device_state.h"
#include "runtime/device/once.h"
#include "runtime/device/plugin_loader.h"

using namespace gems;
using namespace gems::c_api;

namespace {

static_assert(GEMS_DEVICE_CPU == static_cast<int>(DeviceType::cpu));

const VendorRecord& vendor_named(const char* name) {
  if (const VendorRecord* vendor = find_vendor(needed(name, "vendor"))) return *vendor;
  std::vector<std::string> names;
  for (const VendorRecord& vendor : vendor_records()) names.push_back(vendor.name);
  refuse(ErrorCode::usage, "There is no vendor '{}'.{}", name, suggestion(name, names));
}

const std::vector<gems_attempt>& attempts_of(const Detection& detection) {
  static constinit Once<std::vector<gems_attempt>> once;
  return once.get([&] {
    std::vector<gems_attempt> attempts;
    attempts.reserve(detection.tried.size());
    for (const auto& [source, vendor, result] : detection.tried) {
      attempts.push_back({lasting(to_string(source)), vendor.c_str(), result.c_str()});
    }
    return attempts;
  });
}

DeviceFilter filter_from(const gems_device_filter* filter) {
  if (!filter) return {};
  const gems_device_filter given = copy_table(sized(filter, "filter"));
  return {texts_in(given.include), texts_in(given.exclude), given.unique_only,
          given.exclude_pure_parallel};
}

gems_device_info info_of(Device device) {
  const DeviceState& state = DeviceState::of(device);
  const DeviceParameters& parameters = device.parameters();
  gems_device_info info{.platform = state.platform,
                        .type = static_cast<gems_device_type>(parameters.type),
                        .memory = parameters.memory,
                        .compute_units = parameters.compute_units,
                        .warp_size = parameters.warp_size,
                        .max_work_group_size = parameters.max_work_group_size,
                        .local_memory = parameters.local_memory,
                        .fp64 = parameters.capabilities.fp64,
                        .bf16 = parameters.capabilities.bf16,
                        .int64 = parameters.capabilities.int64,
                        .host_addressable = state.is_addressable,
                        .has_native_handle = state.native_handle.has_value(),
                        .native_handle = state.native_handle.value_or(0)};
  state.name.copy(info.name, sizeof info.name - 1);
  parameters.arch.copy(info.arch, sizeof info.arch - 1);
  state.platform_name.copy(info.platform_name, sizeof info.platform_name - 1);
  std::ranges::copy(parameters.max_grid, info.max_grid);
  return info;
}

gems_status give_device(const char* function, gems_device* device, const auto& find) {
  return run_as(function, [&] {
    needed(device, "device");
    *device = handle_of(find());
  });
}

}  // namespace

gems_status gems_list_vendors(const char** names, size_t capacity, size_t* count) {
  return run_as(__func__, [&] {
    const Listing listing(names, capacity, count, "names");
    listing.write(vendor_records(), [](const Vendor& vendor) { return vendor.name.c_str(); });
  });
}

gems_status gems_describe_vendor(const char* vendor, gems_vendor_info* info) {
  return run_as(__func__, [&] {
    sized(info, "info");
    const VendorRecord& record = vendor_named(vendor);
    fill_in(info, {.name = record.name.c_str(),
                   .device_name = record.device_name.c_str(),
                   .dispatch_key = record.dispatch_key.c_str(),
                   .driver = record.driver.c_str(),
                   .fp64 = record.capabilities.fp64,
                   .bf16 = record.capabilities.bf16,
                   .int64 = record.capabilities.int64});
  });
}

gems_status gems_count_devices(const char* vendor, size_t* count) {
  return run_as(__func__, [&] {
    needed(count, "count");
    *count = count_devices(vendor_named(vendor));
  });
}

gems_status gems_detect(gems_detection* detection) {
  return run_as(__func__, [&] {
    sized(detection, "detection");
    const DeviceDetector& detector = DeviceDetector::instance();
    const std::vector<gems_attempt>& attempts = attempts_of(detector.detection());
    fill_in(detection, {.vendor = detector.vendor_name().c_str(),
                        .source = lasting(to_string(detector.detection().source)),
                        .tried = attempts.data(),
                        .tried_count = attempts.size(),
                        .fp64 = detector.supports_fp64(),
                        .bf16 = detector.supports_bf16(),
                        .int64 = detector.supports_int64()});
  });
}

gems_status gems_declare_host_attribute(const char* name) {
  return run_as(__func__, [&] { DeviceDetector::declare_host_attribute(needed(name, "name")); });
}

gems_status gems_open_device(const char* name, gems_device* device) {
  return give_device(__func__, device, [&] { return Device::open(needed(name, "name")); });
}

gems_status gems_device_from_native(const char* api, uintptr_t handle, gems_device* device) {
  return give_device(__func__, device,
                     [&] { return Device::from_native(needed(api, "api"), handle); });
}

gems_status gems_resolve_device(const char* spec, const char* preference, gems_device* device) {
  return give_device(__func__, device,
                     [&] { return resolve_device(or_empty(spec), or_empty(preference)).device; });
}

gems_status gems_training_device(gems_device* device) {
  return give_device(__func__, device, training_device);
}

gems_status gems_list_devices(const gems_device_filter* filter, gems_device* devices,
                              size_t capacity, size_t* count) {
  return run_as(__func__, [&] {
    const Listing listing(devices, capacity, count, "devices");
    listing.write(gems::devices(filter_from(filter)), handle_of);
  });
}

gems_status gems_select_devices(const gems_device_filter* filter, gems_device* devices,
                                size_t count) {
  return run_as(__func__, [&] {
    needed(devices, "devices");
    if (count > INT_MAX) refuse(ErrorCode::usage, "Cannot select {} devices.", count);
    std::ranges::transform(select_devices(static_cast<int>(count), filter_from(filter)), devices,
                           handle_of);
  });
}

gems_status gems_identify_device(gems_device device, gems_device_identity* identity) {
  return run_as(__func__, [&] {
    sized(identity, "identity");
    const Device ours = device_from(device);
    fill_in(identity, {.id = lasting(ours.id()),
                       .shortcut = lasting(ours.shortcut()),
                       .vendor = ours.vendor().c_str(),
                       .kind = ours.kind().c_str(),
                       .index = ours.index()});
  });
}

gems_status gems_describe_device(gems_device device, gems_device_info* info) {
  return run_as(__func__, [&] {
    sized(info, "info");
    fill_in(info, info_of(device_from(device)));
  });
}

gems_status gems_advise_precision(gems_device device, gems_precision_advice* advice) {
  return run_as(__func__, [&] {
    sized(advice, "advice");
    const PrecisionAdvice ours = precision_advice(device_from(device));
    fill_in(advice, {.amp_backend = lasting(ours.amp_backend),
                     .dtype = static_cast<gems_dtype>(ours.dtype),
                     .mixed_precision = ours.mixed_precision});
  });
}

gems_status gems_default_device(gems_device* device) {
  return give_device(__func__, device, default_device);
}

gems_status gems_set_default_device(gems_device device) {
  return run_as(__func__, [&] { set_default_device(device_from(device)); });
}

gems_status gems_push_device(gems_device device) {
  return run_as(__func__, [&] { Pushed<DeviceScope>::push(device_from(device)); });
}

gems_status gems_pop_device() {
  return run_as(__func__, [] { Pushed<DeviceScope>::pop("device"); });
}
