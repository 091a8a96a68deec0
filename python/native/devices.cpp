// Detection and devices. The dictionaries have the keys of the command's JSON.

#include "gems/devices.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <forward_list>

#include "gems/detector.h"
#include "gems/memory.h"
#include "gems/stream.h"
#include "python/native/module.h"
#include "runtime/kernel/survey.h"

namespace gems::python {
namespace {

using namespace nb::literals;

void add_types(const nb::dict& result, const Capabilities& has) {
  result["fp64"] = has.fp64;
  result["bf16"] = has.bf16;
  result["int64"] = has.int64;
}

nb::dict as_dict(const Vendor& vendor) {
  nb::dict result;
  result["vendor"] = vendor.name;
  result["device_name"] = vendor.device_name;
  result["dispatch_key"] = vendor.dispatch_key;
  add_types(result, vendor.capabilities);
  return result;
}

nb::dict detect(const std::optional<std::filesystem::path>& root) {
  std::optional<DeviceDetector> fresh;
  const DeviceDetector* detector =
      without_gil([&] { return root ? &fresh.emplace(*root) : &DeviceDetector::instance(); });
  const Detection& detection = detector->detection();
  nb::list tried;
  for (const DetectionAttempt& attempt : detection.tried) {
    const nb::dict item;
    item["source"] = to_string(attempt.source);
    item["vendor"] = attempt.vendor;
    // It may quote a tool's output, which can be any bytes.
    item["result"] = nb::steal(PyUnicode_FromFormat("%s", attempt.result.c_str()));
    tried.append(item);
  }
  nb::dict result = as_dict(detection.vendor);
  add_types(result,
            {detector->supports_fp64(), detector->supports_bf16(), detector->supports_int64()});
  result["device_count"] = without_gil([&] { return detector->device_count(); });
  result["source"] = to_string(detection.source);
  result["tried"] = tried;
  return result;
}

nb::list list_vendors() {
  nb::list result;
  for (const Vendor& vendor : without_gil(DeviceDetector::vendors)) {
    const std::string driver = without_gil([&] { return driver_of(vendor.name); });
    const nb::dict item = as_dict(vendor);
    item["driver"] = driver.empty() ? nb::none() : nb::cast(driver);
    result.append(item);
  }
  return result;
}

/// From one pattern, or several.
std::vector<std::string> patterns_from(nb::handle given) {
  if (nb::isinstance<nb::str>(given)) return {nb::cast<std::string>(given)};
  std::vector<std::string> patterns;
  if (nb::try_cast(given, patterns)) return patterns;
  fail(ErrorCode::usage, "[devices] A filter must be a text or a list of texts, not {}.",
       nb::repr(given).c_str());
}

std::vector<Device> list_devices(nb::handle include, nb::handle exclude, bool unique,
                                 bool exclude_pure_parallel) {
  const DeviceFilter filter{patterns_from(include), patterns_from(exclude), unique,
                            exclude_pure_parallel};
  return without_gil([&] { return devices(filter); });
}

nb::dict resolve(std::string_view spec, std::string_view prefer) {
  const Resolution found = without_gil([&] { return resolve_device(spec, prefer); });
  const PrecisionAdvice advice = precision_advice(found.device);
  nb::dict result;
  result["requested"] = found.requested;
  result["resolved"] = found.resolved;
  result["dtype"] = to_string(advice.dtype);
  result["mixed_precision"] = advice.mixed_precision;
  result["amp_backend"] = advice.amp_backend;
  return result;
}

nb::dict parameters_of(Device device) {
  const DeviceParameters& has = device.parameters();
  nb::dict result;
  result["type"] = to_string(has.type);
  result["memory"] = has.memory;
  result["compute_units"] = has.compute_units;
  result["warp_size"] = has.warp_size;
  result["max_work_group_size"] = has.max_work_group_size;
  result["max_grid"] = std::vector(has.max_grid.begin(), has.max_grid.end());
  result["local_memory"] = has.local_memory;
  result["arch"] = has.arch;
  add_types(result, has.capabilities);
  return result;
}

nb::dict memory_stats_of(Device device) {
  const MemoryStats counts = without_gil([&] { return memory_stats(device); });
  nb::dict result;
  result["bytes_in_use"] = counts.bytes_in_use;
  result["peak_bytes_in_use"] = counts.peak_bytes_in_use;
  result["bytes_cached"] = counts.bytes_cached;
  result["allocations"] = counts.allocations;
  result["cache_hits"] = counts.cache_hits;
  result["retries"] = counts.retries;
  return result;
}

/// The `with device:` blocks that this thread is in, the innermost first.
std::forward_list<DeviceScope>& device_scopes() {
  thread_local std::forward_list<DeviceScope> scopes;
  return scopes;
}

std::string id_of(Device device) {
  return without_gil([&] { return device.id(); });
}

void bind_device(nb::module_& module) {
  nb::class_<Device> type(module, "Device",
                          "A device that works. In `with device:` it is the thread's default.");
  type.attr("__module__") = "gems";
  type.def(
          "__init__", [](Device* self, nb::handle name) { new (self) Device(device_from(name)); },
          "name"_a, "Opens 'cpu', 'cuda:1', 'VENDOR:N', a shortcut, or an index.")
      .def_prop_ro("id", id_of, "Like 'cpu:0' or 'cuda:1'.")
      .def_prop_ro(
          "shortcut", [](Device self) { return without_gil([&] { return self.shortcut(); }); },
          "Its API, its platform and its place in that, like 'opencl,0,1'.")
      .def_prop_ro(
          "name", [](const Device& self) { return as_str(self.name()); },
          "The model, such as 'NVIDIA H100'.")
      .def_prop_ro("vendor", &Device::vendor)
      .def_prop_ro("kind", &Device::kind, "The vendor's word for its devices, such as 'cuda'.")
      .def_prop_ro("index", &Device::index, "Its place among the vendor's devices.")
      .def_prop_ro("arch", &Device::arch, "What kernels are compiled for, such as 'x86-64-v4'.")
      .def_prop_ro("parameters", parameters_of, "Its limits, and the optional types that it has.")
      .def(
          "__eq__", [](Device self, Device other) { return self == other; }, nb::is_operator())
      .def("__hash__", [](Device self) { return std::hash<Device>()(self); })
      .def("__str__", id_of)
      .def("__repr__", [](Device self) { return fmt::format("gems.Device('{}')", id_of(self)); })
      .def("__reduce__",
           [](Device self) {
             return nb::make_tuple(nb::type<Device>(), nb::make_tuple(id_of(self)));
           })
      .def("__enter__",
           [](Device self) {
             device_scopes().emplace_front(self);
             return self;
           })
      .def("__exit__", [](Device, const nb::args&) {
        if (!device_scopes().empty()) device_scopes().pop_front();
      });
}

/// Binds a function of one device, which may be left out for the default one.
template <class Function>
void def_for_device(nb::module_& module, const char* name, Function function, const char* doc) {
  module.def(
      name, [function](nb::handle device) { return function(device_from(device)); },
      "device"_a = nb::none(), doc);
}

}  // namespace

Device device_from(nb::handle device) {
  if (device.is_none()) return without_gil(default_device);
  if (Device given; nb::try_cast(device, given)) return given;
  if (!nb::isinstance<nb::str>(device) && !PyLong_CheckExact(device.ptr()) &&
      type_name_of(device) != std::string_view("torch.device")) {
    fail(ErrorCode::usage, "[device] Give a gems.Device, a name or an index, not {}.",
         type_name_of(device));
  }
  std::string name;
  if (!nb::try_cast(nb::str(device), name)) name = nb::repr(device).c_str();
  return without_gil([&] { return Device::open(name); });
}

void bind_devices(nb::module_& module) {
  bind_device(module);
  module.def("detect", detect, "root"_a = nb::none(),
             "The default vendor, which is chosen once, and how it was found.\n\n"
             "With `root` it detects afresh, and that folder stands for / in /dev and /sys.");
  module.def("vendors", list_vendors, "Every known vendor, highest priority first.");
  module.def("devices", list_devices, nb::kw_only(), "include"_a = nb::tuple(),
             "exclude"_a = nb::tuple(), "unique"_a = false, "exclude_pure_parallel"_a = false,
             "The devices that work. The filters are regular expressions, searched in the name.");
  module.def("resolve", resolve, "spec"_a = "auto", "prefer"_a = kDefaultPreference,
             "The device that `spec` means, and the precision that suits it.");
  module.def(
      "training_device", [] { return without_gil(training_device); },
      "An xpu, else a cuda device, else the CPU.");
  module.def("default_device", [] { return without_gil(default_device); }, "Where new tensors go.");
  module.def(
      "set_default_device", [](nb::handle device) { set_default_device(device_from(device)); },
      "device"_a, "For every thread that is in no `with device:`.");
  def_for_device(
      module, "synchronize",
      [](Device device) { without_gil([&] { Stream::current(device).synchronize(); }); },
      "Waits for the work that is queued on the device.");
  def_for_device(module, "memory_stats", memory_stats_of,
                 "Of the memory that Gems has taken for tensors.");
  def_for_device(
      module, "empty_cache", [](Device device) { without_gil([&] { empty_cache(device); }); },
      "Gives the memory that is kept for reuse back to the driver.");
}

}  // namespace gems::python
