#include "gems/check.h"

#include <algorithm>
#include <array>

#include "runtime/core/error.h"
#include "runtime/core/log.h"
#include "runtime/core/text.h"
#include "runtime/device/device_state.h"
#include "runtime/device/queue.h"
#include "runtime/registry/conformance/calls.h"
#include "runtime/registry/conformance/skips.h"
#include "runtime/registry/conformance/trial.h"
#include "runtime/registry/dispatch.h"
#include "runtime/registry/serve.h"

namespace gems {
namespace conformance {
namespace {

/// One implementation, and the world in which the router chooses it for every call that it takes.
struct Contestant {
  Choice choice;
  Candidates candidates;
  Target target;
  CheckedImplementation report;
};

/// What the checks of all operators share.
struct Session {
  Device device;
  const CheckOptions& options;
  Skips skips{Target::of(device)};
  SampleBook book = {};
  /// Counts the operators, so that each starts to deal out its calls at another part.
  std::size_t turn = 0;
};

class OperatorCheck {
 public:
  OperatorCheck(const Entry& op, Session& session)
      : op_(op),
        name_(op.schema.name()),
        session_(session),
        device_(session.device),
        calls_(op, session.book) {
    enlist();
    if (!op.reference) {
      skip_rest("the operator has no reference to compare it with");
    } else if (!contestants_.empty()) {
      for (const std::size_t sample : chosen_samples()) try_sample(sample);
      if (calls_.is_derived || !reference_.cases.empty()) {
        skip_rest("the operator refuses every such call that could be derived from its schema");
      }
    }
  }

  void add_to(std::vector<CheckedImplementation>& all) {
    for (Contestant& each : contestants_) {
      if (!each.report.cases.empty()) all.push_back(std::move(each.report));
    }
    if (contestants_.empty() && session_.options.implementation.empty()) {
      reference_.cases.push_back({.reason = device_.id() + " has no other implementation"});
    }
    if (!reference_.cases.empty()) all.push_back(std::move(reference_));
  }

 private:
  void enlist() {
    const auto everyone = op_.candidates();
    const Candidates no_one{.filter = everyone->filter};
    const Target& target = Target::of(device_);
    const auto add = [&](Choice choice, const Candidates& candidates, const Target& on) {
      const std::string name = Router(op_, candidates, {.op = name_}, on).name_of(choice);
      const std::string& only = session_.options.implementation;
      if (!only.empty() && normalized(only) != normalized(name)) return;
      contestants_.push_back({choice, candidates, on, {name_, name, choice.route}});
    };
    for (const auto& override : everyone->overrides) {
      if (!override->is_for(target)) continue;
      add({override->route, override.get()}, {.overrides = {override}, .filter = no_one.filter},
          target);
    }
    if (op_.generic) add({Route::generic}, no_one, target);
    // An operator from outside may launch Triton IR of its own, which nothing emulates.
    if (op_.generic && !(calls_.is_derived && target.capabilities.bf16)) {
      Target without_bf16 = target;
      without_bf16.capabilities.bf16 = false;
      add({Route::emulated}, no_one, without_bf16);
    }
    if (target.is_accelerator()) add({Route::host}, *everyone, target);
  }

  /// Gives a reason to each that has no case.
  void skip_rest(const std::string& reason) {
    const std::string cause = reference_.cases.empty() ? reason : "the reference fails";
    for (Contestant& each : contestants_) {
      if (each.report.cases.empty()) each.report.cases.push_back({.reason = cause});
    }
  }

  std::vector<std::size_t> chosen_samples() const {
    const CheckOptions& options = session_.options;
    const std::vector<std::size_t> chosen = calls_.chosen(options);
    const std::size_t parts = std::min<std::size_t>(options.parts, chosen.size());
    std::vector<std::size_t> share;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      if ((i + session_.turn) % parts == options.part % parts) share.push_back(chosen[i]);
    }
    return share;
  }

  void try_sample(std::size_t position) {
    const Sample& sample = calls_.samples[position];
    const CheckedCase blank{.call = sample.describe(op_.schema),
                            .number = static_cast<int>(position + 1)};
    std::optional<Trial> trial;
    try {
      trial.emplace(op_, sample);
    } catch (const std::exception& error) {
      fail(ErrorCode::internal, "[check] The sample {} is refused. {}", blank.call, error.what());
    }
    if (!sample.is_refused && !attempt(reference_, blank, [&] { trial->run_reference(); })) return;
    for (Contestant& each : contestants_) {
      if (each.choice.route == Route::emulated && !trial->uses(bf16)) continue;
      // Bad elements are found before the call is routed, so one try stands for all.
      if (sample.is_refused && each.choice.route != Route::generic) continue;
      attempt(each.report, blank, [&] {
        const std::string* excuse = session_.skips.reason_for(each.report.name, blank.call);
        CheckedCase result = excuse              ? CheckedCase{.reason = "skips.toml: " + *excuse}
                             : sample.is_refused ? judge_refusal(*trial)
                                                 : judge(each, *trial);
        each.report.cases.push_back(
            {blank.call, result.verdict, std::move(result.reason), blank.number});
      });
    }
  }

  /// Whatever `body` throws becomes a failed case.
  static bool attempt(CheckedImplementation& report, CheckedCase blank,
                      const std::function<void()>& body) {
    // If it crashes, this is the last line.
    log(LogLevel::info,
        fmt::format("[check] {}, case {}: {}", report.name, blank.number, blank.call));
    try {
      body();
      return true;
    } catch (const std::exception& error) {
      blank.reason = error.what();
    } catch (...) {
      blank.reason = "it throws what is no std::exception";
    }
    blank.verdict = Verdict::failed;
    report.cases.push_back(std::move(blank));
    return false;
  }

  static CheckedCase by_fault(std::string fault) {
    return {.verdict = fault.empty() ? Verdict::passed : Verdict::failed,
            .reason = std::move(fault)};
  }

  CheckedCase judge_refusal(const Trial& trial) const {
    bool is_refused = false;
    std::string fault = trial.fault_of(device_, [&](const Call& on_device) {
      try {
        dispatch(op_, on_device);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::invalid_argument) throw;
        is_refused = true;
      }
    });
    return by_fault(is_refused ? std::move(fault) : "the call is not refused");
  }

  CheckedCase judge(const Contestant& who, const Trial& trial) const {
    struct Declined {
      std::string reason;
    };
    const auto run = [&](const Call& on_device) {
      std::vector<Rejection> rejected;
      Router router(op_, who.candidates, on_device, who.target, &rejected);
      if (who.choice.route != Route::host) {
        const Choice chosen = router.next();
        if (chosen.route != who.choice.route) throw Declined{rejected.front().reason};
      }
      try {
        run_choice(router, who.choice);
      } catch (const NoKernel& missing) {
        if (!who.choice.launches_kernels()) throw;
        throw Declined{missing.reason};
      }
    };
    try {
      return by_fault(trial.fault_of(device_, run));
    } catch (const Declined& declined) {
      return {.reason = declined.reason};
    }
  }

  const Entry& op_;
  const std::string name_;
  Session& session_;
  const Device device_;
  const Calls calls_;
  std::vector<Contestant> contestants_;
  /// It has cases only where it fails.
  CheckedImplementation reference_{name_, name_ + ".reference", Route::reference};
};

}  // namespace
}  // namespace conformance

std::string_view to_string(Verdict verdict) {
  constexpr std::array kNames{"passed", "failed", "skipped"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

int CheckedImplementation::count(Verdict verdict) const {
  return static_cast<int>(std::ranges::count(cases, verdict, &CheckedCase::verdict));
}

Verdict CheckedImplementation::verdict() const {
  if (count(Verdict::failed) > 0) return Verdict::failed;
  return count(Verdict::passed) > 0 ? Verdict::passed : Verdict::skipped;
}

std::vector<CheckedImplementation> check(Device device, const std::vector<std::string>& ops,
                                         const CheckOptions& options) {
  const std::vector<const Entry*> entries = conformance::entries_called(ops);
  if (options.part < 1 || options.part > options.parts) {
    fail(ErrorCode::usage, "[check] There is no part {} of {}.", options.part, options.parts);
  }
  conformance::Session session{device, options};
  conformance::add_builtin_samples(session.book);

  // What an implementation itself calls must be done when it returns, and may fall back too.
  const StreamScope host_at_once(Queue::unscoped(DeviceState::host()));
  const StreamScope device_at_once(Queue::unscoped(DeviceState::of(device)));
  const FallbackScope permit(Fallback::allow);
  std::vector<CheckedImplementation> all;
  for (const Entry* op : entries) {
    if (options.progress) {
      options.progress(op->schema.name(), static_cast<int>(session.turn),
                       static_cast<int>(entries.size()));
    }
    conformance::OperatorCheck(*op, session).add_to(all);
    ++session.turn;
  }
  const bool is_narrowed = options.only_case || !options.implementation.empty();
  if (all.empty() && is_narrowed) {
    fail(ErrorCode::usage,
         "[check] {} has no such implementation or case. `gems check --json` lists them.",
         device.id());
  }
  if (ops.empty() && !is_narrowed && options.parts == 1 && options.coverage == Coverage::full) {
    session.skips.warn_of_idle();
  }
  return all;
}

}  // namespace gems
