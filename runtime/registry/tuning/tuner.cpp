#include "runtime/registry/tuning/tuner.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "runtime/core/log.h"
#include "runtime/core/shape.h"
#include "runtime/core/text.h"
#include "runtime/device/capture.h"
#include "runtime/device/device_state.h"
#include "runtime/kernel/prepared.h"
#include "runtime/kernel/toolchain.h"
#include "runtime/registry/checks.h"
#include "runtime/registry/dispatch.h"
#include "runtime/registry/tuning/bench.h"
#include "runtime/registry/tuning/key.h"
#include "runtime/registry/tuning/store.h"

namespace gems {
namespace {

/// A call that is quicker than this would not earn back the compiling of its candidates.
constexpr double kWorthTuning = 5e-6;
/// Without a list from the vendor, a knob ranges from its default by this factor either way.
constexpr std::int64_t kReach = 8;

/// One tuning at a time, since two would spoil each other's timings. Like `Once`, it reads as free
/// in a forked child.
class Turn {
 public:
  explicit Turn(bool waits) {
    if (is_this_threads) return;
    const auto process = static_cast<std::uint32_t>(fork_generation() + 1);
    while (owner.exchange(process) == process) {
      if (!waits) return;
      owner.wait(process);
    }
    is_held_ = is_this_threads = true;
  }
  Turn(const Turn&) = delete;
  ~Turn() {
    if (!is_held_) return;
    is_this_threads = false;
    owner = 0;
    owner.notify_all();
  }

  explicit operator bool() const { return is_held_; }

 private:
  static constinit inline std::atomic<std::uint32_t> owner = 0;
  static constinit inline thread_local bool is_this_threads = false;
  bool is_held_ = false;
};

bool is_tunable(const Router& router, const Choice& choice) {
  if (!choice.override) return !router.op.knobs.empty();
  return std::ranges::any_of(choice.override->tuning, &TuningRule::lists_candidates);
}

/// The vendor's list if it has one; else, for a generic kernel, all near the default.
std::vector<std::int64_t> candidates_for(const Router& router, const Choice& choice,
                                         const std::string& name, std::int64_t preset) {
  if (const TuningRule* list = router.rule_for(choice.override, name, /*lists_candidates=*/true)) {
    return list->values;
  }
  std::vector<std::int64_t> values;
  const auto knob = std::ranges::find(router.op.knobs, name, &Knob::name);
  if (choice.override != nullptr || knob == router.op.knobs.end()) return values;
  for (std::int64_t value = 1; value <= knob->most; value *= 2) {
    // A default of 0 leaves the size to the kernel, so it says nothing of the range.
    const bool is_near = preset == 0 || (value * kReach >= preset && value <= preset * kReach);
    if (knob->admits(value) && is_near) values.push_back(value);
  }
  return values;
}

/// A stored value may be damaged, or from before the vendor's list was changed.
bool admits(const Router& router, const Choice& choice, const Knobs::value_type& setting) {
  const auto& [name, value] = setting;
  if (const TuningRule* list = router.rule_for(choice.override, name, /*lists_candidates=*/true)) {
    return std::ranges::binary_search(list->values, value);
  }
  const auto knob = std::ranges::find(router.op.knobs, name, &Knob::name);
  return choice.override == nullptr && knob != router.op.knobs.end() && knob->admits(value);
}

void warn_if_full(const Entry& op) {
  if (!op.learnt.is_full()) return;
  const std::string message = fmt::format(
      "[tuning] {} has {} results, which is all that a process keeps. Other calls use the default "
      "sizes. To start afresh, delete the folder 'tuning' in the cache.",
      op.schema.name(), Learnt::kMost);
  warn_once(message, message);
}

/// Null if the call has not been tuned.
const Knobs* look_up(const Router& router, const Choice& choice) {
  Learnt& learnt = router.op.learnt;
  if (!learnt.has_read_store.load(std::memory_order_acquire)) [[unlikely]] {
    for (StoredTuning& each : read_tunings(router.call.op)) {
      if (!learnt.find(each.key)) learnt.add(std::move(each.key), std::move(each.knobs));
    }
    warn_if_full(router.op);
    learnt.has_read_store = true;
  }
  if (learnt.is_empty()) return nullptr;
  const TuningKey key(router, choice);
  const Knobs* knobs = learnt.find(key.text());
  if (!knobs) return nullptr;
  for (const auto& setting : *knobs) {
    if (admits(router, choice, setting)) continue;
    const std::string message = fmt::format(
        "[tuning] What is stored for {} has {} = {}, which is no candidate. Such calls use the "
        "default sizes until they are tuned again.",
        key.text(), setting.first, setting.second);
    warn_once(message, message);
    return nullptr;
  }
  return knobs;
}

void learn(const Entry& op, std::string key, Knobs knobs) {
  op.learnt.add(std::move(key), std::move(knobs));
  warn_if_full(op);
  Registry::renew(op);
}

/// The caller has the turn.
TuneResult tune_choice(const Router& router, const Choice& choice, const TuneOptions& options,
                       double least_seconds) {
  CallBench bench(router, choice);
  Search search{.defaults = bench.defaults(), .least_seconds = least_seconds};
  for (const auto& [name, preset] : search.defaults) {
    search.candidates[name] = candidates_for(router, choice, name, preset);
  }
  if (const Knobs* earlier = tuned_knobs(router, choice)) {
    search.earlier = *earlier;
    search.earlier.insert(search.defaults.begin(), search.defaults.end());
  }
  TuneResult result = run_search(bench, search, options);
  result.device = router.call.device();
  result.implementation = router.name_of(choice);
  result.key = TuningKey(router, choice).text();
  if (!options.keep || !is_tunable(router, choice)) return result;

  StoredTuning found{result.key, bench.changes_in(result.tuned_knobs), result.default_seconds,
                     result.tuned_seconds};
  result.file = write_tuning(router.call.op, found);
  learn(router.op, std::move(found.key), std::move(found.knobs));
  return result;
}

/// Why no candidate could be compiled, as a clause. Empty if they can.
std::string compile_obstacle(const Router& router, const Choice& choice) {
  return choice.launches_kernels() ? Toolchain(router.target).obstacle() : "";
}

void autotune(const Router& router, const Choice& choice) {
  // Besides the scratch copy, there are two snapshots of it.
  constexpr std::uint64_t kMemoryShare = 16;
  const std::string key(TuningKey(router, choice).text());
  const std::uint64_t memory = router.call.device().parameters().memory;
  std::string obstacle = compile_obstacle(router, choice);
  if (memory > 0 && Scratch::size_for(router.op, router.call) > memory / kMemoryShare) {
    obstacle = "a scratch copy of it would take too much memory";
  }
  try {
    if (obstacle.empty()) {
      const TuneResult result = tune_choice(router, choice, {}, kWorthTuning);
      log(LogLevel::info,
          fmt::format("[tuning] {} takes {:.3g} s, and untuned {:.3g} s. {} candidates were timed.",
                      key, result.tuned_seconds, result.default_seconds, result.trials.size()));
      return;
    }
  } catch (const Error& error) {
    obstacle = as_clause(error.what());
  }
  log(LogLevel::info, fmt::format("[tuning] {} is not tuned: {}.", key, obstacle));
  learn(router.op, key, {});
}

/// Gives the call memory for its placeholders and results, and checks it as `dispatch` would.
std::unique_ptr<Substitution> made_real(const Entry& op, const Call& given, Device device,
                                        std::int64_t integer) {
  const auto real = [&](const Tensor& tensor) {
    if (tensor.numel() == 0) return Tensor::empty(tensor.shape(), tensor.dtype(), device);
    return tensor.data() ? tensor : made_up(tensor, device, integer);
  };
  auto call = std::make_unique<Substitution>(given, real, real);
  if (op.settle) op.settle(*call, /*is_explained=*/false);
  const Results results = prepare(op, *call);
  if (!needs_implementation(*call, results)) {
    fail(ErrorCode::invalid_argument, "[tune] This call of {} is empty, so nothing runs.",
         call->op);
  }
  if (!call->out) call->set_outs(new_results(results, device));
  if (op.verify) op.verify(*call);
  return call;
}

/// An integer of 1 is a good divisor and most often a good index; 0 is always a good index.
std::unique_ptr<Substitution> made_real(const Entry& op, const Call& given, Device device) {
  try {
    return made_real(op, given, device, 1);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_argument) throw;
    return made_real(op, given, device, 0);
  }
}

void check_may_tune(const TuneOptions& options) {
  if (std::isnan(options.time_limit) || options.time_limit < 0) {
    fail(ErrorCode::usage, "[tune] The time limit is {}, but must be 0 seconds or more.",
         options.time_limit);
  }
  if (settings().deterministic) {
    fail(
        ErrorCode::usage,
        "[tune] Under the option deterministic, nothing is chosen by timing. Turn it off to tune.");
  }
  if (settings().check_bounds) {
    fail(ErrorCode::usage,
         "[tune] Kernels that check their bounds are too slow to tell anything. Turn the option "
         "check_bounds off, or unset GEMS_CHECK_BOUNDS.");
  }
}

}  // namespace

const Knobs* tuned_knobs(const Router& router, const Choice& choice) {
  if (!is_tunable(router, choice) || !router.target.device || settings().deterministic) {
    return nullptr;
  }
  const Knobs* knobs = look_up(router, choice);
  return knobs != nullptr && !knobs->empty() ? knobs : nullptr;
}

bool awaits_tuning(const Router& router, const Choice& choice) {
  const Settings& now = settings();
  return now.autotune && !now.deterministic && !now.check_bounds && is_tunable(router, choice) &&
         look_up(router, choice) == nullptr && !router.op.learnt.is_full();
}

bool tune_if_asked(const Router& router, const Choice& choice) {
  if (!awaits_tuning(router, choice)) return true;
  if (is_captured(DeviceState::of(router.call.device()))) return false;
  const Turn turn(/*waits=*/false);
  if (!turn) return false;
  // Another process may have tuned it since the store was read.
  if (auto stored = read_tuning(router.call.op, TuningKey(router, choice).text())) {
    learn(router.op, std::move(stored->key), std::move(stored->knobs));
  }
  if (awaits_tuning(router, choice)) autotune(router, choice);
  return true;
}

TuneResult tune(std::string_view op, const std::vector<NamedArgument>& arguments,
                const TuneOptions& options) {
  const Entry& entry = Registry::instance().find(op);
  const BoundCall given = entry.schema.bind(arguments);
  check_may_tune(options);
  const Turn turn(/*waits=*/true);
  if (!turn) fail(ErrorCode::usage, "[tune] It was called from within another tuning.");
  const Device device = device_among(op, tensors_of(given));
  Stream::current(device).synchronize();  // It may still be writing the inputs.
  const StreamScope at_once(direct_stream(DeviceState::of(device)));
  const std::unique_ptr<Substitution> call = made_real(entry, given, device);

  const auto candidates = entry.candidates();
  Router router(entry, *candidates, *call, Target::of(device));
  const Choice choice = router.next();
  if (!choice.override && !choice.launches_kernels()) {
    const auto [cause, remedy] = router.shortfall();
    fail(ErrorCode::no_route, "[tune] {}, so {} has nothing to tune there. {}.", cause, op, remedy);
  }
  if (const std::string obstacle = compile_obstacle(router, choice); !obstacle.empty()) {
    fail(ErrorCode::unavailable, "[tune] Each candidate is a new kernel, and {}.", obstacle);
  }
  return tune_choice(router, choice, options, /*least_seconds=*/0);
}

}  // namespace gems
