// Calls in a recorded workload. Tile sizes depend on the target, so a workload holds the calls
// themselves, which are planned again for each.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "runtime/kernel/bundle/recording.h"
#include "runtime/registry/router.h"

namespace gems {

/// Adds a built-in operator's call, unless the workload has one that comes to the same. `tuned` is
/// what tuning has found for it on the router's target.
void record_call(const Router& router, const Knobs* tuned = nullptr);

/// A call that is settled and prepared. Its tensors are at made-up addresses.
struct WantedCall {
  const Entry& op;
  const Call& call;
  MatmulPrecision precision = settings().matmul_precision;
  bool deterministic = settings().deterministic;
  std::string tuned_for = {};  ///< A target's name, if there is `tuned`.
  Knobs tuned = {};
};

struct WorkloadVisitor {
  std::function<void(const WantedCall&)> call;
  std::function<void(const KernelForms&)> kernel;
};

/// Takes any bytes. Throws `io`, calling them `name`, at the first line that is malformed or that
/// its operator refuses.
void parse_workload(std::string_view text, std::string_view name, const WorkloadVisitor& visit);

}  // namespace gems
