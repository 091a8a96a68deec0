// `gems.Tensor`: enough to look at a result and to hand it on.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <array>
#include <functional>

#include "gems/stream.h"
#include "python/native/arguments.h"

namespace gems::python {
namespace {

using namespace nb::literals;

nb::tuple as_tuple(const Dims& dims) {
  nb::list items;
  for (const std::int64_t item : dims) items.append(item);
  return nb::tuple(items);
}

/// `view` itself if that is what `convert` gives, else a copy, which can be written.
template <class Convert>
View converted(const View& view, const Convert& convert) {
  Tensor result = without_gil([&] { return convert(view.tensor); });
  const bool is_same =
      result.device() == view.tensor.device() && result.data() == view.tensor.data();
  return {std::move(result), is_same && view.read_only};
}

View moved_to(const View& view, Device device) {
  return converted(view, [&](const Tensor& tensor) { return tensor.to(device); });
}

View copy_on(const View& view, Device device) {
  return {without_gil([&] {
    Tensor copy = Tensor::empty(view.tensor.shape(), view.tensor.dtype(), device);
    copy.assign(view.tensor);
    return copy;
  })};
}

/// The elements of a CPU tensor whose indices start with `index`.
nb::object elements_at(const Tensor& tensor, Dims& index) {
  if (index.size() == tensor.shape().size()) {
    const Scalar value = tensor.at(index);
    if (value.dtype() == DType::boolean) return nb::bool_(value.to_bool());
    return value.dtype() == DType::i64 ? nb::cast(value.to_int()) : nb::cast(value.to_double());
  }
  nb::list items;
  const std::int64_t count = tensor.shape()[index.size()];
  for (index.push_back(0); index.back() < count; ++index.back()) {
    items.append(elements_at(tensor, index));
  }
  index.pop_back();
  return items;
}

nb::object to_list(const View& view) {
  Dims index;
  return elements_at(moved_to(view, Device()).tensor, index);
}

nb::object item_of(const View& view) {
  if (view.tensor.numel() != 1) {
    fail(ErrorCode::invalid_argument, "[item] {} is not one number. Use tolist().",
         to_string(view.tensor));
  }
  return to_list({view.tensor.as_strided({}, {})});
}

std::int64_t length_of(const View& view) {
  if (view.tensor.rank() == 0)
    fail(ErrorCode::usage, "[len] {} has no dimension.", to_string(view.tensor));
  return view.tensor.shape()[0];
}

std::string describe(const View& view) {
  constexpr std::int64_t kMostShown = 16;
  const Tensor& tensor = view.tensor;
  const bool is_shown = tensor.numel() > 0 && tensor.numel() <= kMostShown;
  return fmt::format("<gems.Tensor {} on {}{}{}>", to_string(tensor),
                     without_gil([&] { return tensor.device().id(); }), is_shown ? ": " : "",
                     is_shown ? nb::repr(to_list(view)).c_str() : "");
}

nb::object to_capsule(const View& view, nb::handle stream,
                      std::optional<std::pair<int, int>> max_version,
                      std::optional<DeviceCode> dl_device, std::optional<bool> copy) {
  const Device device = dl_device ? device_of(*dl_device) : view.tensor.device();
  const bool must_move = device != view.tensor.device();
  if (must_move && copy == false)
    throw nb::buffer_error("[__dlpack__] The tensor is on another device, and copy is False.");
  const bool is_copy = must_move || copy == true;
  const View given = is_copy ? copy_on(view, device) : view;
  // With the work done, the consumer may use any stream. -1 says that it sees to that itself.
  if (device != Device() && !stream.equal(nb::int_(-1)))
    without_gil([&] { Stream::current(device).synchronize(); });
  return export_tensor(given, max_version && max_version->first >= 1, is_copy);
}

/// Why Python's buffer protocol, and so NumPy, cannot describe it. Null if it can.
const char* buffer_obstacle(const Tensor& tensor) {
  if (tensor.device() != Device()) return "[numpy] The tensor is not on the CPU. Use to('cpu').";
  if (tensor.dtype() == DType::bf16)
    return "[numpy] NumPy has no bf16. Use gems.ops.copy(tensor, dtype='f32').";
  return nullptr;
}

/// The order that a request for a buffer insists on: 'C', 'F', 'A' for either, or 0.
char order_in(int flags) {
  const auto has = [&](int flag) { return (flags & flag) == flag; };
  if (has(PyBUF_C_CONTIGUOUS) || !has(PyBUF_STRIDES)) return 'C';
  if (has(PyBUF_F_CONTIGUOUS)) return 'F';
  return has(PyBUF_ANY_CONTIGUOUS) ? 'A' : '\0';
}

int get_buffer(PyObject* self, Py_buffer* buffer, int flags) noexcept {
  // In the order of `DType`.
  static constexpr std::array kFormats{"?", "B", "b", "h", "i", "l", "e", "", "f", "d"};
  const auto refuse = [&](const char* message) {
    buffer->obj = nullptr;
    PyErr_SetString(PyExc_BufferError, message);
    return -1;
  };
  if (!nb::inst_ready(self)) return refuse("[buffer] The tensor is not initialised.");
  const auto& [tensor, read_only] = *nb::inst_ptr<View>(self);
  if (const char* obstacle = buffer_obstacle(tensor)) return refuse(obstacle);
  if (read_only && (flags & PyBUF_WRITABLE) != 0)
    return refuse("[buffer] The tensor is read-only.");

  const auto size = static_cast<Py_ssize_t>(size_of(tensor.dtype()));
  auto strides = std::make_unique<Dims>(tensor.strides());
  for (std::int64_t& stride : *strides) stride *= size;
  *buffer = {.buf = tensor.data(),
             .len = tensor.numel() * size,
             .itemsize = size,
             .readonly = read_only ? 1 : 0,
             .ndim = tensor.rank(),
             .format = const_cast<char*>(kFormats[static_cast<std::size_t>(tensor.dtype())]),
             .shape = const_cast<Py_ssize_t*>(tensor.shape().data()),
             .strides = strides->data()};
  if (const char order = order_in(flags); order != 0 && PyBuffer_IsContiguous(buffer, order) == 0)
    return refuse("[buffer] The elements are not dense in the order that is asked for.");
  if ((flags & PyBUF_FORMAT) == 0) buffer->format = nullptr;
  if ((flags & PyBUF_STRIDES) != PyBUF_STRIDES) buffer->strides = nullptr;
  if ((flags & PyBUF_ND) == 0) {
    buffer->ndim = 1;
    buffer->shape = nullptr;
  }
  buffer->obj = Py_NewRef(self);
  buffer->internal = strides.release();
  return 0;
}

void release_buffer(PyObject* /*self*/, Py_buffer* buffer) noexcept {
  delete static_cast<Dims*>(buffer->internal);
}

/// NumPy ignores a buffer's error, and then asks this.
nb::object to_array(nb::pointer_and_handle<View> self, nb::handle dtype, nb::handle copy) {
  if (const char* obstacle = buffer_obstacle(self.p->tensor))
    throw Error(ErrorCode::invalid_argument, obstacle);
  const nb::module_ numpy = nb::module_::import_("numpy");
  if (copy.is_none()) return numpy.attr("asarray")(self.h, dtype);
  return numpy.attr("array")(self.h, dtype, "copy"_a = copy);
}

View from_dlpack(nb::handle object) {
  if (auto view = import_tensor(object, Use::keep, "from_dlpack")) return std::move(*view);
  fail(ErrorCode::usage, "[from_dlpack] A {} has no __dlpack__.", type_name_of(object));
}

View empty(nb::handle given_shape, nb::handle given_type, nb::handle given_device) {
  const Dims shape = dims_from(given_shape, "empty");
  const DType type = dtype_from(given_type, "empty");
  const Device device = device_from(given_device);
  return {without_gil([&] { return Tensor::empty(shape, type, device); })};
}

View placeholder(nb::handle shape, nb::handle type) {
  return {Tensor::placeholder(dims_from(shape, "explain"), dtype_from(type, "explain"))};
}

/// By identity, `argmax(x) == 0` would be false without a word.
nb::object equals(const View& self, nb::handle other) {
  if (PyNumber_Check(other.ptr()) == 0) return nb::not_implemented();
  const nb::object number =
      nb::isinstance<View>(other) ? item_of(nb::cast<const View&>(other)) : nb::borrow(other);
  return nb::bool_(item_of(self).equal(number));
}

void bind_properties(nb::class_<View>& type) {
  type.def_prop_ro("shape", [](const View& self) { return as_tuple(self.tensor.shape()); })
      .def_prop_ro(
          "strides", [](const View& self) { return as_tuple(self.tensor.strides()); },
          "In elements.")
      .def_prop_ro("ndim", [](const View& self) { return self.tensor.rank(); })
      .def_prop_ro(
          "dtype", [](const View& self) { return to_string(self.tensor.dtype()); },
          "The element type, such as 'f32'.")
      .def_prop_ro("device", [](const View& self) { return self.tensor.device(); })
      .def_ro("read_only", &View::read_only, "Whether the memory's owner forbids writing.")
      .def("numel", [](const View& self) { return self.tensor.numel(); })
      .def(
          "data_ptr",
          [](const View& self) { return reinterpret_cast<std::uintptr_t>(self.tensor.data()); },
          "The address of the first element, on the device.")
      .def(
          "is_contiguous", [](const View& self) { return self.tensor.is_contiguous(); },
          "Whether the elements lie in row-major order, with no gaps.")
      .def("__len__", length_of)
      .def("__repr__", describe);
}

void bind_conversions(nb::class_<View>& type) {
  type.def(
          "to",
          [](const View& self, nb::handle device) { return moved_to(self, device_from(device)); },
          "device"_a, "The same memory if it is on `device`, else a copy that is.")
      .def(
          "contiguous",
          [](const View& self) { return converted(self, std::mem_fn(&Tensor::contiguous)); },
          "The same memory if it is contiguous, else a copy that is.")
      .def("tolist", to_list, "The elements, as nested lists of Python's numbers.")
      .def("item", item_of, "The only element.")
      .def(
          "numpy",
          [](nb::pointer_and_handle<View> self) { return to_array(self, nb::none(), nb::none()); },
          "A NumPy array of the same memory.")
      .def("__bool__", [](const View& self) { return nb::bool_(item_of(self)); })
      .def("__int__", [](const View& self) { return nb::int_(item_of(self)); })
      .def("__float__", [](const View& self) { return nb::float_(item_of(self)); })
      .def("__eq__", equals, nb::arg().none())
      .def("__hash__", [](const View& self) { return std::hash<const View*>()(&self); })
      .def("__array__", to_array, "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", to_capsule, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack_device__", [](const View& self) { return code_of(self.tensor.device()); });
}

}  // namespace

void bind_tensor(nb::module_& module) {
  static const std::array<PyType_Slot, 3> slots{
      {{Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
       {Py_bf_releasebuffer, reinterpret_cast<void*>(release_buffer)},
       {}}};
  nb::class_<View> type(module, "Tensor", nb::type_slots(slots.data()), nb::is_final(),
                        "A strided view of memory on a device, which any DLPack library can take.");
  type.attr("__module__") = "gems";
  bind_properties(type);
  bind_conversions(type);

  module.def("from_dlpack", from_dlpack, "tensor"_a,
             "A view of another library's tensor, which keeps its memory alive.");
  module.def("empty", empty, "shape"_a, "dtype"_a = "f32", "device"_a = nb::none(),
             "A new row-major tensor whose elements are not set.");
  module.def("placeholder", placeholder, "shape"_a, "dtype"_a);
}

}  // namespace gems::python
