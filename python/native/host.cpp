// Python as the host of Gems: its lock, its output, its PyTorch, and the process's options.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>

#include "gems/detector.h"
#include "gems/log.h"
#include "gems/options.h"
#include "gems/stats.h"
#include "python/native/module.h"

namespace gems::python {
namespace {

using namespace nb::literals;

/// A module whose attributes are evidence of a vendor.
class Framework {
 public:
  constexpr explicit Framework(const char* name) : name_(name) {}

  void look_for_module(PyObject* modules) {
    PyObject* module = PyDict_GetItemString(modules, name_);
    PyObject* attributes = module ? PyObject_GenericGetDict(module, nullptr) : nullptr;
    PyErr_Clear();  // None stands for a module that must not be imported.
    if (attributes != attributes_) declared_ = 0;
    Py_XSETREF(attributes_, attributes);
  }

  /// All of them, since a vendor's record may name any.
  void declare_attributes() {
    if (attributes_ == nullptr || PyDict_GET_SIZE(attributes_) == declared_) return;
    declared_ = PyDict_GET_SIZE(attributes_);
    for (const auto [key, value] : nb::borrow<nb::dict>(attributes_)) {
      std::string_view name;
      if (nb::try_cast(key, name)) DeviceDetector::declare_host_attribute(name);
    }
  }

 private:
  const char* name_;
  PyObject* attributes_ = nullptr;
  Py_ssize_t declared_ = 0;
};

/// Any call may be the one that detects, so unless something is new this only compares sizes.
void declare_host_attributes() {
  static constinit std::array frameworks{Framework("torch"), Framework("torch_npu")};
  static constinit Py_ssize_t module_count = 0;
  static PyObject* const modules = Py_NewRef(PyImport_GetModuleDict());
  const bool has_imported = PyDict_GET_SIZE(modules) != module_count;
  module_count = PyDict_GET_SIZE(modules);
  for (Framework& framework : frameworks) {
    if (has_imported) framework.look_for_module(modules);
    framework.declare_attributes();
  }
}

// A sink may be called under one of Gems' locks, which a thread that has the GIL may be waiting
// for, as in a fork. So sinks take no lock at all, and leave their texts here.
struct Message {
  std::optional<LogLevel> level;  ///< None for what a kernel printed.
  std::string text;
  Message* earlier;
};

constinit std::atomic<Message*> latest_message = nullptr;

int deliver_pending_output(void* /*unused*/) noexcept {
  try {
    deliver_output();
    return 0;
  } catch (...) {
    raise_current_exception();
    return -1;
  }
}

void post(std::optional<LogLevel> level, std::string_view text) {
  auto* message = new Message{level, std::string(text), nullptr};
  Message* earlier = latest_message;
  do {
    message->earlier = earlier;
  } while (!latest_message.compare_exchange_weak(earlier, message));
  if (!earlier) Py_AddPendingCall(deliver_pending_output, nullptr);
}

void take_output() {
  set_log_sink(post);
  set_print_sink([](std::string_view lines) { post(std::nullopt, lines); });
}

void give_output_back() {
  set_log_sink({});
  set_print_sink({});
  deliver_output();
}

constexpr std::array<std::string_view, 3> kFallbacks{"allow", "warn", "error"};
constexpr std::array<std::string_view, 3> kPrecisions{"highest", "high", "medium"};

template <class Choice>
std::optional<Choice> parse_choice(std::string_view option, std::optional<std::string_view> name,
                                   const std::array<std::string_view, 3>& names) {
  if (!name) return std::nullopt;
  const auto* found = std::ranges::find(names, *name);
  if (found != names.end()) return static_cast<Choice>(found - names.begin());
  fail(ErrorCode::bad_setting, "[configure] {} is '{}'. Give '{}', '{}' or '{}'.", option, *name,
       names[0], names[1], names[2]);
}

/// Those that are set.
nb::dict as_dict(const Options& options) {
  nb::dict result;
  const auto add = [&](const char* name, const auto& value) {
    if (value) result[name] = *value;
  };
  const auto add_choice = [&](const char* name, const auto& value, const auto& names) {
    if (value) result[name] = names.at(static_cast<std::size_t>(*value));
  };
  add("threads", options.threads);
  add("inter_op_threads", options.inter_op_threads);
  add_choice("fallback", options.fallback, kFallbacks);
  add("allow_tf32", options.allow_tf32);
  add_choice("matmul_precision", options.matmul_precision, kPrecisions);
  add("deterministic", options.deterministic);
  add("autotune", options.autotune);
  add("check_bounds", options.check_bounds);
  return result;
}

void configure_by_name(std::optional<int> threads, std::optional<int> inter_op_threads,
                       std::optional<std::string_view> fallback, std::optional<bool> allow_tf32,
                       std::optional<std::string_view> precision, std::optional<bool> deterministic,
                       std::optional<bool> autotune, std::optional<bool> check_bounds) {
  configure({
      .threads = threads,
      .inter_op_threads = inter_op_threads,
      .fallback = parse_choice<Fallback>("fallback", fallback, kFallbacks),
      .allow_tf32 = allow_tf32,
      .matmul_precision = parse_choice<MatmulPrecision>("matmul_precision", precision, kPrecisions),
      .deterministic = deterministic,
      .autotune = autotune,
      .check_bounds = check_bounds,
  });
}

nb::dict placement_as_dict() {
  const Placement place = placement();
  nb::dict result;
  result["policy"] = to_string(place.policy);
  result["rank"] = place.rank;
  result["size"] = place.size;
  result["local_rank"] = place.local_rank;
  result["local_size"] = place.local_size;
  return result;
}

nb::dict stats_as_dict() {
  const Stats counts = stats();
  const nb::dict routes;
  for (std::size_t route = 0; route < counts.routes.size(); ++route) {
    routes[nb::cast(to_string(static_cast<Route>(route)))] = counts.routes[route];
  }
  nb::dict result;
  result["routes"] = routes;
  result["kernels_compiled"] = counts.kernels_compiled;
  result["compiler_starts"] = counts.compiler_starts;
  result["memory_cache_hits"] = counts.memory_cache_hits;
  result["disk_cache_hits"] = counts.disk_cache_hits;
  result["bundle_hits"] = counts.bundle_hits;
  result["kernels_evicted"] = counts.kernels_evicted;
  result["compile_seconds"] = counts.compile_seconds;
  return result;
}

}  // namespace

WithoutGil::WithoutGil() {
  declare_host_attributes();
  thread_ = PyEval_SaveThread();
}

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(thread_);
  } catch (...) {
    // Python is exiting, and ends this daemon thread by unwinding it, which would abort.
    for (;;) pause();
  }
}

void deliver_output() {
  if (!latest_message.load(std::memory_order_relaxed)) return;
  std::vector<std::unique_ptr<Message>> messages;
  for (Message* each = latest_message.exchange(nullptr); each != nullptr; each = each->earlier) {
    messages.emplace_back(each);
  }
  const nb::module_ output = nb::module_::import_("gems._output");
  for (; !messages.empty(); messages.pop_back()) {
    const Message& message = *messages.back();
    const nb::bytes text(message.text.data(), message.text.size());
    if (message.level) {
      output.attr("log")(static_cast<int>(*message.level), text);
    } else {
      output.attr("print_lines")(text);
    }
  }
}

void bind_host(nb::module_& module) {
  take_output();
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(give_output_back));

  module.def("options", [] { return as_dict(options()); }, "The options that are in force.");
  module.def(
      "training_options", [] { return as_dict(training_options()); },
      "For `configure`: speed before the last digits.");
  module.def("configure", configure_by_name, nb::kw_only(), "threads"_a = nb::none(),
             "inter_op_threads"_a = nb::none(), "fallback"_a = nb::none(),
             "allow_tf32"_a = nb::none(), "matmul_precision"_a = nb::none(),
             "deterministic"_a = nb::none(), "autotune"_a = nb::none(),
             "check_bounds"_a = nb::none(),
             "Sets options for all later calls, on every thread. A bad value changes nothing.");
  module.def("placement", placement_as_dict, "This process's place in its job.");
  module.def("stats", stats_as_dict, "What this process has done so far.");
}

}  // namespace gems::python
