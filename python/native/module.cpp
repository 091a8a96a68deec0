#include "python/native/module.h"

#include <utility>

#include "gems/version.h"

namespace gems::python {
namespace {

constinit const Submodule* last_submodule = nullptr;

const char* exception_name(ErrorCode code) {
  switch (code) {
    case ErrorCode::usage: return "UsageError";
    case ErrorCode::bad_setting: return "SettingError";
    case ErrorCode::invalid_argument: return "InvalidArgumentError";
    case ErrorCode::unavailable: return "UnavailableError";
    case ErrorCode::no_route: return "NoRouteError";
    case ErrorCode::compile_failed: return "CompileError";
    case ErrorCode::io: return "FileError";
    case ErrorCode::out_of_memory: return "OutOfMemoryError";
    case ErrorCode::kernel_fault: return "KernelError";
    case ErrorCode::internal: break;
  }
  return "InternalError";
}

void raise(ErrorCode code, const char* message) noexcept {
  const nb::object errors = nb::steal(PyImport_ImportModule("gems._errors"));
  if (!errors.is_valid()) return;
  const nb::object type = nb::steal(PyObject_GetAttrString(errors.ptr(), exception_name(code)));
  // Unlike PyErr_SetString, this takes a message that quotes bytes which are not UTF-8.
  if (type.is_valid()) PyErr_Format(type.ptr(), "%s", message);
}

void translate(const std::exception_ptr& exception, void* /*unused*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    raise(error.code(), error.what());
  }
}

}  // namespace

Submodule::Submodule(const char* name, void (*bind)(nb::module_&)) noexcept
    : name_(name), bind_(bind), next_(std::exchange(last_submodule, this)) {}

void Submodule::bind_all(nb::module_& parent) {
  for (const Submodule* each = last_submodule; each != nullptr; each = each->next_) {
    nb::module_ submodule = parent.def_submodule(each->name_);
    each->bind_(submodule);
  }
}

void raise_current_exception() noexcept {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    raise(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    raise(ErrorCode::out_of_memory, "The host is out of memory.");
  } catch (const std::exception& error) {
    raise(ErrorCode::internal, error.what());
  } catch (...) {
    raise(ErrorCode::internal, "An implementation threw something that is no exception.");
  }
}

}  // namespace gems::python

NB_MODULE(_native, module) {
  using namespace gems::python;
  // Python does not promise to free every object before it ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("__version__") = gems_version();
  bind_host(module);
  bind_devices(module);
  bind_tensor(module);
  bind_operators(module);
  Submodule::bind_all(module);
}
