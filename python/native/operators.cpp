// Operators, and kernels in TTIR.

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "gems/bundle.h"
#include "gems/random.h"
#include "gems/ttir.h"
#include "gems/tuning.h"
#include "python/native/arguments.h"

namespace gems::python {
namespace {

using namespace nb::literals;

/// What a function of `gems.ops` needs. Like the operator itself, it lasts for good.
struct OperatorFunction {
  std::string name;
  std::string doc;
  OperatorHandle handle{name};
  OperatorInfo info = find_operator(name);
  bool updates = std::ranges::any_of(info.parameters, &ParameterInfo::is_updated);
  PyMethodDef method{};
  nb::handle tuple_type = {};  ///< For several results.

  /// For each argument of a call, the name of its parameter if that is updated. `names` are those
  /// of the last ones.
  std::vector<std::string_view> updated(Py_ssize_t positional, nb::handle names) const {
    std::vector<std::string_view> given(positional);
    if (names.is_valid()) std::ranges::transform(names, std::back_inserter(given), text_from);
    std::vector<std::string_view> found(given.size());
    Py_ssize_t next = 0;
    for (const ParameterInfo& parameter : info.parameters) {
      auto place = std::ranges::find(given, parameter.name) - given.begin();
      if (place == std::ssize(given) && next < positional) place = next++;
      if (place < std::ssize(given) && parameter.is_updated) found[place] = parameter.name;
    }
    return found;
  }

  nb::object as_python(std::vector<Tensor> results) const {
    if (results.empty()) return nb::none();
    if (results.size() == 1) return nb::cast(View{std::move(results.front())});
    nb::list items;
    for (Tensor& result : results) items.append(View{std::move(result)});
    return results.size() == info.results.size() ? tuple_type(*items) : nb::tuple(items);
  }
};

/// The function's `self` is a module whose state points to it. Python then takes it for a plain
/// function, which it can name and pickle, and not for a method.
OperatorFunction*& function_in(PyObject* holder) {
  return *static_cast<OperatorFunction**>(PyModule_GetState(holder));
}

// Python calls this directly: nanobind would first put the arguments in a tuple and a dictionary.
PyObject* call_operator(PyObject* holder, PyObject* const* values, Py_ssize_t positional,
                        PyObject* keywords) noexcept {
  try {
    const OperatorFunction& op = *function_in(holder);
    const Py_ssize_t named = keywords ? PyTuple_GET_SIZE(keywords) : 0;
    Arguments arguments(op.name, Use::read, positional + named);
    const auto updated =
        op.updates ? op.updated(positional, keywords) : std::vector<std::string_view>();
    const auto add = [&](Py_ssize_t i, std::string_view name) {
      arguments.add(values[i], name, op.updates ? updated[i] : std::string_view());
    };
    for (Py_ssize_t i = 0; i < positional; ++i) add(i, {});
    PyObject* out = Py_None;
    for (Py_ssize_t i = 0; i < named; ++i) {
      const std::string_view name = text_from(PyTuple_GET_ITEM(keywords, i));
      if (name == "out") out = values[positional + i];
      add(positional + i, name);
    }
    std::vector<Tensor> results = without_gil([&] {
      std::vector<Tensor> tensors = op.handle(arguments.list());
      arguments.finish();
      return tensors;
    });
    if (out != Py_None) return Py_NewRef(out);
    return op.as_python(std::move(results)).release().ptr();
  } catch (...) {
    raise_current_exception();
    return nullptr;
  }
}

nb::object operator_function(const std::string& name, const std::string& doc) {
  static PyModuleDef holder_type{PyModuleDef_HEAD_INIT, "gems.ops", nullptr, sizeof(void*)};
  const nb::object holder = nb::steal(PyModule_Create(&holder_type));
  if (!holder.is_valid()) throw nb::python_error();
  OperatorFunction* op = without_gil([&] { return new OperatorFunction{name, doc}; });
  function_in(holder.ptr()) = op;
  if (op->info.results.size() > 1) {
    op->tuple_type =
        nb::module_::import_("gems._schemas").attr("tuple_type")(name, op->info.results).release();
  }
  const auto call = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call_operator));
  op->method = {op->name.c_str(), call, METH_FASTCALL | METH_KEYWORDS, op->doc.c_str()};
  PyObject* function = PyCFunction_NewEx(&op->method, holder.ptr(), nb::str("gems.ops").ptr());
  if (!function) throw nb::python_error();
  return nb::steal(function);
}

nb::object or_none(const std::string& text) {
  return text.empty() ? nb::none() : nb::object(as_str(text));
}

nb::dict as_dict(const OperatorInfo& op) {
  nb::dict result;
  result["name"] = op.name;
  result["schema"] = as_str(op.schema);
  result["family"] = or_none(op.family);
  result["summary"] = or_none(op.summary);
  nb::list implementations;
  for (const std::string& name : op.implementations) implementations.append(as_str(name));
  result["implementations"] = implementations;
  return result;
}

nb::list list_operators() {
  nb::list result;
  for (const OperatorInfo& op : without_gil(operators)) result.append(as_dict(op));
  return result;
}

Arguments arguments_from(std::string_view op, const nb::list& positional, const nb::dict& named) {
  Arguments arguments(op, Use::read, positional.size() + named.size());
  for (const nb::handle value : positional) arguments.add(value);
  for (const auto [name, value] : named) arguments.add(value, text_from(name));
  return arguments;
}

nb::dict explain_call(std::string_view op, const nb::list& positional, const nb::dict& named,
                      const std::string& vendor, const std::string& arch) {
  const Arguments arguments = arguments_from(op, positional, named);
  const Explanation story =
      without_gil([&] { return explain(op, arguments.list(), {vendor, arch}); });
  nb::list rejected;
  for (const Rejection& rejection : story.rejected) {
    const nb::dict item;
    item["implementation"] = as_str(rejection.implementation);
    item["reason"] = as_str(rejection.reason);
    rejected.append(item);
  }
  nb::list outputs;
  for (const Tensor& output : story.outputs) {
    const nb::dict item;
    item["dtype"] = to_string(output.dtype());
    item["shape"] = std::vector(output.shape().begin(), output.shape().end());
    outputs.append(item);
  }
  nb::dict result;
  result["op"] = op;
  result["vendor"] = story.vendor;
  result["dispatch_key"] = story.dispatch_key;
  result["route"] = to_string(story.route);
  result["implementation"] = or_none(story.implementation);
  result["runnable"] = story.obstacle.empty();
  result["obstacle"] = or_none(story.obstacle);
  result["rejected"] = rejected;
  result["bundles"] = story.bundles;
  result["outputs"] = outputs;
  return result;
}

std::vector<std::string> trace_call(std::string_view op, const nb::list& positional,
                                    const nb::dict& named, std::string_view target) {
  const Arguments arguments = arguments_from(op, positional, named);
  return without_gil([&] { return trace(op, arguments.list(), target); });
}

nb::dict tune_call(std::string_view op, const nb::list& positional, const nb::dict& named,
                   bool keep, double time_limit) {
  const Arguments arguments = arguments_from(op, positional, named);
  const auto heed_signals = [](const TuneTrial& /*trial*/) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
  const TuneResult found = without_gil([&] {
    return tune(op, arguments.list(),
                {.keep = keep, .time_limit = time_limit, .progress = heed_signals});
  });
  nb::list trials;
  for (const auto& [knobs, seconds, fault] : found.trials) {
    const nb::dict item;
    item["knobs"] = knobs;
    item["seconds"] = fault.empty() ? nb::cast(seconds) : nb::none();
    item["fault"] = or_none(fault);
    trials.append(item);
  }
  nb::dict result;
  result["op"] = op;
  result["device"] = found.device.id();
  result["implementation"] = as_str(found.implementation);
  result["key"] = found.key;
  result["default_knobs"] = found.default_knobs;
  result["tuned_knobs"] = found.tuned_knobs;
  result["default_seconds"] = found.default_seconds;
  result["tuned_seconds"] = found.tuned_seconds;
  result["file"] = or_none(found.file);
  result["trials"] = trials;
  return result;
}

void compile_call_ahead(std::string_view op, const nb::list& positional, const nb::dict& named) {
  const Arguments arguments = arguments_from(op, positional, named);
  without_gil([&] { compile_ahead(op, arguments.list()); });
}

Grid grid_from(nb::handle given, std::string_view kernel) {
  Dims sizes = dims_from(given, kernel);
  if (sizes.empty() || sizes.size() > 3)
    fail(ErrorCode::usage, "[{}] The grid {} must have 1, 2 or 3 axes.", kernel, to_string(sizes));
  sizes.resize(3, 1);
  return {sizes[0], sizes[1], sizes[2]};
}

void launch(const CompiledKernel& kernel, nb::handle sizes, const nb::args& values) {
  const Grid grid = grid_from(sizes, kernel.name());
  Arguments arguments(kernel.name(), Use::launch, values.size());
  for (const nb::handle value : values) arguments.add(value);
  std::vector<Argument> list;
  list.reserve(values.size());
  for (const NamedArgument& each : arguments.list()) list.push_back(each.value());
  without_gil([&] {
    kernel.launch(grid, list);
    arguments.finish();
  });
}

void load_kernel(CompiledKernel* self, std::string_view ttir, nb::handle given_device) {
  const Device device = device_from(given_device);
  new (self) CompiledKernel(without_gil([&] { return CompiledKernel(ttir, device); }));
}

nb::bytes compile_for(std::string_view ttir, std::string_view target) {
  const std::string code = without_gil([&] { return compile(ttir, target); });
  return nb::bytes(code.data(), code.size());
}

}  // namespace

void bind_operators(nb::module_& module) {
  module.def("operators", list_operators, "Every operator, with its schema and implementations.");
  module.def(
      "find_operator",
      [](std::string_view op) { return as_dict(without_gil([&] { return find_operator(op); })); },
      "op"_a);
  module.def(
      "manual_seed",
      [](const nb::int_& seed) { manual_seed(PyLong_AsUnsignedLongLongMask(seed.ptr())); },
      "seed"_a,
      "Starts the sequence from which random operators take a seed when they are given none.");
  module.def(
      "load_bundle",
      [](const nb::bytes& file) {
        const std::string name(file.c_str(), file.size());
        without_gil([&] { load_bundle(name); });
      },
      "file"_a);
  module.def(
      "record_workload",
      [](const nb::bytes& file) { record_workload({file.c_str(), file.size()}); }, "file"_a);
  module.def("operator_function", operator_function, "op"_a, "doc"_a);
  module.def("explain", explain_call, "op"_a, "positional"_a, "named"_a, "vendor"_a, "arch"_a);
  module.def("trace", trace_call, "op"_a, "positional"_a, "named"_a, "target"_a);
  module.def("tune", tune_call, "op"_a, "positional"_a, "named"_a, "keep"_a, "time_limit"_a);
  module.def("compile_ahead", compile_call_ahead, "op"_a, "positional"_a, "named"_a);
  module.def(
      "finish_compiling", [] { without_gil(finish_compiling); },
      "Waits for all that `compile_ahead` has started, and raises the first failure.");
  module.def("compile", compile_for, "ttir"_a, "target"_a = "cpu",
             "The machine code of a kernel; for the CPU, a shared object. It needs no device.");

  nb::class_<CompiledKernel> kernel(module, "Kernel", "A kernel in TTIR, loaded on a device.");
  kernel.attr("__module__") = "gems";
  kernel
      .def("__init__", load_kernel, "ttir"_a, "device"_a = nb::none(),
           "Takes it from a cache, or compiles it.")
      .def_prop_ro("name", [](const CompiledKernel& self) { return as_str(self.name()); })
      .def("launch", launch, "grid"_a, "arguments"_a,
           "Runs a grid of up to three axes.\n\nArguments come in the order of the `tt.func`: a "
           "tensor for each pointer, and a number for the rest.")
      .def("__repr__",
           [](const CompiledKernel& self) { return as_str("<gems.Kernel " + self.name() + ">"); });
}

}  // namespace gems::python
