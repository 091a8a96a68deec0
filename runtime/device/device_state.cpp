#include "runtime/device/device_state.h"

#include "runtime/core/error.h"
#include "runtime/core/text.h"
#include "runtime/device/once.h"
#include "runtime/device/request.h"

namespace gems {
namespace {

gems_device_info described_again(const Driver& driver, int index) {
  try {
    return driver.describe(index);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::bad_setting) throw;
    fail(error.code(), "[device] {} has stopped working: {}.", driver.vendor.name, error.what());
  }
}

}  // namespace

DeviceState::DeviceState(const Driver& driver, int index, int place, const gems_device_info& info)
    : driver(driver),
      index(index),
      platform(info.platform),
      place(place),
      name(trim(info.name)),
      platform_name(trim(info.platform_name)),
      native_handle(info.has_native_handle ? std::optional(info.native_handle) : std::nullopt),
      has_streams(driver.table->create_stream != nullptr),
      is_addressable(info.host_addressable && !has_streams),
      allocator(*this, info.memory),
      is_host_(&driver.vendor == &host_vendor() && index == 0) {}

const DeviceState& DeviceState::host() {
  static constinit Once<const DeviceState*> state;
  return *state.get([] {
    const DeviceRequest request{.vendor = &host_vendor()};
    if (const std::string obstacle = request.obstacle(); !obstacle.empty()) {
      fail(ErrorCode::unavailable, "[device] {}", obstacle);
    }
    const DeviceState* cpu = Driver::of(*request.vendor).devices.front().get();
    if (!cpu->is_addressable) {
      fail(ErrorCode::unavailable, "[device] '{}' gives cpu memory that the host cannot read.",
           request.vendor->file.string());
    }
    return cpu;
  });
}

Device DeviceState::handle() const {
  Device device;
  if (!is_host_) device.state_ = this;
  return device;
}

std::string DeviceState::id() const { return device_id(driver.vendor, index); }

void DeviceState::fail_in(std::string_view operation, gems_status status) const {
  throw_failure(status, operation, id());
}

const DeviceState::Profile& DeviceState::find_profile() const {
  const Settings* now = &settings();
  {
    const std::scoped_lock lock(mutex_);
    if (const auto known = profiles_.find(now); known != profiles_.end()) {
      return *(profile_ = &known->second);
    }
  }
  const gems_device_info info = described_again(driver, index);
  const std::string arch = normalized(info.arch);
  const DeviceParameters parameters{
      .type = static_cast<DeviceType>(info.type),
      .memory = info.memory,
      .compute_units = info.compute_units,
      .warp_size = info.warp_size,
      .max_work_group_size = info.max_work_group_size,
      .max_grid = std::to_array(info.max_grid),
      .local_memory = info.local_memory,
      .arch = arch,
      .capabilities = usable_types(driver.vendor, arch, {info.fp64, info.bf16, info.int64})};

  const std::scoped_lock lock(mutex_);
  const Target target{.vendor = &driver.vendor,
                      .device = this,
                      .index = index,
                      .arch = *archs_.insert(arch).first,
                      .capabilities = parameters.capabilities};
  return *(profile_ = &profiles_.try_emplace(now, Profile{now, parameters, target}).first->second);
}

}  // namespace gems
