// What the files of `gems._native` share.
#pragma once

#include <nanobind/nanobind.h>

#include "gems/device.h"
#include "runtime/core/error.h"

namespace gems::python {

namespace nb = nanobind;

/// One of these at namespace scope adds `gems._native.NAME`, which `bind` fills at import.
class Submodule {
 public:
  Submodule(const char* name, void (*bind)(nb::module_&)) noexcept;

  static void bind_all(nb::module_& parent);

 private:
  const char* name_;
  void (*bind_)(nb::module_&);
  const Submodule* next_;
};

void bind_devices(nb::module_& module);
void bind_host(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_tensor(nb::module_& module);

/// Sets Python's error from the C++ exception that is being handled. It is for functions that
/// Python calls directly; nanobind does the same for those that it binds.
void raise_current_exception() noexcept;

inline const char* type_name_of(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

/// For names from kernels, plug-ins and drivers. Bytes that are not UTF-8 become U+FFFD.
inline nb::str as_str(std::string_view text) {
  PyObject* result =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (result == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(result);
}

/// From a `Device`, a name, an index or a `torch.device`; None is the default device.
Device device_from(nb::handle device);

/// Tells the detector what PyTorch has, and lets other Python threads run until the scope ends.
class WithoutGil {
 public:
  WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* thread_;
};

/// Hands what has been logged and printed to Python. Else the main thread does, when it next runs.
void deliver_output();

/// The way to call all that may run, compile, detect or wait.
template <class Work>
auto without_gil(const Work& work) {
  const auto run = [&] {
    try {
      const WithoutGil scope;
      return work();
    } catch (const Error&) {
      deliver_output();
      throw;
    }
  };
  if constexpr (std::is_void_v<decltype(work())>) {
    run();
    deliver_output();
  } else {
    auto result = run();
    deliver_output();
    return result;
  }
}

}  // namespace gems::python
