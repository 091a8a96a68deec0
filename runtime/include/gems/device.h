#pragma once

#include <array>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

#include "gems/export.h"

namespace gems {

/// The optional element types that a vendor or a device has.
struct Capabilities {
  bool fp64 = true;
  bool bf16 = true;
  bool int64 = true;

  bool operator==(const Capabilities&) const = default;
};

enum class DeviceType { accelerator, gpu, cpu };

/// "accelerator", "gpu" or "cpu".
GEMS_API std::string_view to_string(DeviceType type);

struct DeviceParameters {
  DeviceType type = DeviceType::accelerator;
  std::uint64_t memory = 0;  ///< In bytes; 0 if the driver does not say.
  int compute_units = 1;
  int warp_size = 1;
  std::int64_t max_work_group_size = 1;
  std::array<std::int64_t, 3> max_grid{};
  std::int64_t local_memory = 0;  ///< Bytes for one work-group.
  /// The instruction set that kernels are compiled for, such as "x86-64-v4".
  std::string arch;
  /// What both the vendor and the device have, less the types in `GEMS_DISABLE_TYPES`.
  Capabilities capabilities;
};

/// A device that works. It is a handle: cheap to copy, and valid until the process ends.
class GEMS_API Device {
 public:
  /// The CPU.
  constexpr Device() = default;

  /// Opens "cpu", "cuda:1", "VENDOR:N", a shortcut, or a bare index of the detected vendor. Throws
  /// `usage` if that is not a device's name, and `unavailable`, with the cause, if there is none.
  static Device open(std::string_view name);

  /// The device that an API ("cuda", "hip", "level_zero", "opencl" or a plug-in's) knows by this
  /// CUdevice, hipDevice_t, ze_device_handle_t or cl_device_id. Throws if no driver knows it.
  static Device from_native(std::string_view api, std::uintptr_t handle);
  template <class T>
  static Device from_native(std::string_view api, T* handle) {
    return from_native(api, reinterpret_cast<std::uintptr_t>(handle));
  }
  /// Throws `unavailable` if its API has none.
  std::uintptr_t native_handle() const;

  /// Like "cpu:0" or "cuda:1"; with the vendor's name where the kind means another vendor.
  std::string id() const;
  /// Its API, its platform and its place in that, like "opencl,0,1".
  std::string shortcut() const;
  /// The model, such as "NVIDIA H100".
  const std::string& name() const;
  const std::string& vendor() const;
  /// The vendor's word for its devices, such as "cuda" or "npu".
  const std::string& kind() const;
  /// Its place among the vendor's devices.
  int index() const;

  const DeviceParameters& parameters() const;
  const std::string& arch() const { return parameters().arch; }
  Capabilities capabilities() const { return parameters().capabilities; }

  bool operator==(const Device&) const = default;

 private:
  friend class DeviceState;
  friend std::hash<Device>;
  const class DeviceState* state_ = nullptr;
};

/// Like "cuda:0 (NVIDIA H100, 79.6 GiB)".
GEMS_API std::string to_string(Device device);
GEMS_API std::ostream& operator<<(std::ostream& stream, Device device);

/// Where new tensors go: this thread's `DeviceScope`, else what `set_default_device` chose, else
/// `GEMS_DEVICE`, else this rank's device of the detector's vendor. If that does not work, a vendor
/// that was named is an error, and for a detected one the CPU stands in.
GEMS_API Device default_device();
/// For every thread that is in no `DeviceScope`.
GEMS_API void set_default_device(Device device);

/// Makes a device this thread's default until the end of the scope.
class GEMS_API DeviceScope {
 public:
  explicit DeviceScope(Device device);
  DeviceScope(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  const DeviceState* outer_;
};

}  // namespace gems

template <>
struct std::hash<gems::Device> {
  std::size_t operator()(gems::Device device) const noexcept {
    return std::hash<const void*>()(device.state_);
  }
};
