#pragma once

#include <map>
#include <optional>
#include <vector>

#include "gems/stream.h"
#include "runtime/kernel/launch_plan.h"
#include "runtime/registry/router.h"
#include "runtime/registry/tuning/scratch.h"
#include "runtime/registry/tuning/search.h"

namespace gems {

/// The current one, unless that would hand the work to another thread.
Stream direct_stream(const DeviceState& device);

/// Runs one implementation on a scratch copy of one call, on this thread.
class CallBench final : public Bench {
 public:
  /// The router has just made that choice, for a call whose elements are sound.
  CallBench(const Router& router, const Choice& choice);

  /// Each key that the implementation reads for this call, with its value when it is not tuned.
  /// Of a key that is read with several defaults, the last.
  const Knobs& defaults() const { return defaults_; }
  /// Those that differ from the defaults. Trials and later calls are given only these.
  Knobs changes_in(const Knobs& knobs) const;

  std::string fingerprint(const Knobs& knobs) override;
  void build(std::span<const Knobs> candidates) override;
  double sample(const Knobs& knobs) override;
  bool is_right(const Knobs& knobs) override;

 private:
  struct Entrant {
    Knobs changes;
    std::string fingerprint = {};
    /// Without one, the implementation itself is called.
    std::optional<LaunchPlan> plan = {};
    bool is_loaded = false;
    int runs_in_sample = 0;  ///< 0 until it has run.
  };

  Entrant& entrant(const Knobs& knobs);
  /// Gives `use` a function that makes the call once.
  void with_call(const Knobs& knobs, const auto& use);
  std::vector<Tensor> results_with(const Knobs& knobs);

  const Choice choice_;
  const Stream stream_;
  const StreamScope scope_{stream_};
  const Scratch scratch_;
  Router router_;
  std::vector<void*> addresses_;
  Knobs defaults_;
  std::map<Knobs, Entrant> entrants_;
  std::optional<std::vector<Tensor>> right_;
};

}  // namespace gems
