// What the files of `gems._native` share.
#pragma once

#include <nanobind/nanobind.h>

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

/// Sets Python's error from the C++ exception that is being handled. It is for functions that
/// Python calls directly; nanobind does the same for those that it binds.
void raise_current_exception() noexcept;

}  // namespace gems::python
