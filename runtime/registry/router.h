// Which implementation serves a call. Running and explaining both ask here, so they cannot differ.
#pragma once

#include <string>
#include <vector>

#include "gems/call.h"
#include "gems/tuning.h"
#include "runtime/kernel/compiler_client.h"
#include "runtime/kernel/kernel_text.h"
#include "runtime/registry/registry.h"

namespace gems {

/// Why a device cannot serve a call itself.
struct Shortfall {
  std::string cause;   ///< A clause, like "mlu:0 has no float64".
  std::string remedy;  ///< Like "Cast the input to float32".
};

struct Choice {
  Route route = Route::none;
  const Override* override = nullptr;  ///< On the routes `arch`, `vendor` and `key`.

  bool launches_kernels() const {
    if (override) return static_cast<bool>(override->kernel);
    return route == Route::generic || route == Route::emulated;
  }
};

/// Walks the candidates for one prepared call, whatever the fallback policy. A copy goes on from
/// the same place. All that it is given must outlive it.
class Router {
 public:
  /// Adds the candidates that it passes over to `rejected`, if given.
  Router(const Entry& op, const Candidates& candidates, const Call& call, const Target& target,
         std::vector<Rejection>* rejected = nullptr)
      : op(op), candidates(candidates), call(call), target(target), rejected_(rejected) {}

  /// The next candidate that accepts the call. Any but an override is the last.
  Choice next();
  /// The same, after the kernels of the last choice could not be had.
  Choice instead_of(const Choice& choice, const NoKernel& missing);

  /// Whether any override is for this target, and so has a say in every such call.
  bool has_met_override() const { return has_met_override_; }

  /// Runs an override or the generic kernel. `launcher` is for kernels.
  void invoke(const Choice& choice, const tl::Launcher& launcher);
  /// The kernels that a choice would launch.
  std::vector<KernelText> trace(const Choice& choice);
  /// Those launches, for a device's target. The tensors may be placeholders.
  LaunchPlan plan(const Choice& choice) const;
  /// One that goes on from the same place with a like call.
  Router with(const Call& other) const;
  /// One that goes on from the same place, and plans for another target.
  Router on(const Target& other) const;

  /// Has the choice that runs next read `knobs`, if given, ahead of the vendor's file. `read`, if
  /// given, collects all that it reads.
  void use(const Knobs* knobs, Knobs* read = nullptr) {
    knobs_ = knobs;
    read_ = read;
  }
  /// The most specific number or list that the vendor's file has for an override, or without one
  /// for the generic kernel. Null if there is none. `key` is in lower case.
  const TuningRule* rule_for(const Override* override, std::string_view key,
                             bool lists_candidates) const;

  /// Like "softmax.generic".
  std::string name_of(const Choice& choice) const;
  /// Why the last choice was `host`, `reference` or `none`.
  Shortfall shortfall() const;
  /// The message with which `GEMS_FALLBACK=error` refuses the call.
  std::string refusal() const;
  /// The message for the choice `none`.
  std::string dead_end() const;

  const Entry& op;
  const Candidates& candidates;
  const Call& call;
  const Target& target;
  /// Asks for the tiles that suit any sizes, where a kernel has better ones for multiples of 16.
  bool plans_for_odd_sizes = false;

 private:
  friend Call;

  /// What keeps the device from serving the call.
  enum class Lack {
    nothing,
    filter,
    unused,
    fp64,
    int64,
    wide_offsets,
    bf16,
    generic,
    kernel,
    other_device
  };
  enum class Phase { asking, running, tracing };

  Lack first_lack() const;
  Choice fall_back(Lack lack);
  void reject_rest(const std::string& reason);
  Reason reason_to_decline(const Override& override);
  /// For a launcher that runs nothing.
  void run_dry(const Choice& choice, const tl::Launcher& launcher);
  /// Calls `visit` with the call as `override`, or without one the generic kernel, sees it.
  auto show(const Override* override, Phase phase, const auto& visit);

  std::vector<Rejection>* rejected_;
  std::size_t position_ = 0;
  bool has_met_override_ = false;
  Lack lack_ = Lack::nothing;
  std::string missing_kernel_;
  /// Whose function is being called, and what for.
  const Override* current_ = nullptr;
  const Call* shown_ = nullptr;
  Phase phase_ = Phase::asking;
  const Knobs* knobs_ = nullptr;
  Knobs* read_ = nullptr;
};

/// The CPU, as the `host` route uses it: with every type, since the flags are the device's.
Target host_target();

}  // namespace gems
