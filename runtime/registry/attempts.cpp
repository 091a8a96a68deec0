#include "runtime/registry/attempts.h"

#include <algorithm>

#include "runtime/kernel/bundle/recording.h"
#include "runtime/kernel/bundle/shelf.h"
#include "runtime/registry/bundle/workload.h"
#include "runtime/registry/tuning/key.h"
#include "runtime/registry/tuning/tuner.h"

namespace gems {
namespace {

using Attempts = SmallVector<Attempt, 4>;

const Target* target_of(const Shelf::Offer::Source& source, const Router& router) {
  return source.target == router.target ? &router.target : &source.target;
}

/// A bundle may be from a release whose knobs had other ranges.
bool admits(const Operator& op, const Knobs& knobs) {
  return std::ranges::all_of(op.knobs, [&](const Knob& knob) {
    const auto given = knobs.find(std::string(knob.name));
    return given == knobs.end() || knob.admits(given->second);
  });
}

void add_plans(const Shelf& shelf, const Router& router, Attempts& ways) {
  const auto plans = shelf.plans_for(TuningKey(router).text());
  for (const Shelf::Offer::Source& source : shelf.offer_for(router.target).sources) {
    for (const BundledPlan* plan : plans) {
      if (plan->target != source.name || !admits(router.op, plan->knobs)) continue;
      if (plan->is_tuned && settings().deterministic) continue;
      ways.push_back({target_of(source, router), &plan->knobs});
    }
  }
}

}  // namespace

Attempts attempts_at(const Router& router, const Choice& choice) {
  const Knobs* tuned = tuned_knobs(router, choice);
  if (!choice.launches_kernels()) return {{&router.target, tuned}};
  if (tuned && !choice.override && is_recording_workload()) record_call(router, tuned);

  Attempts ways;
  if (tuned) ways.push_back({&router.target, tuned});
  if (const Shelf* shelf = settings().check_bounds ? nullptr : Shelf::current()) {
    if (!choice.override) add_plans(*shelf, router, ways);
    // A miss is slow, so what the bundles hold comes before what the disk cache might.
    if (const Shelf::Offer& offer = shelf->offer_for(router.target); !offer.can_compile) {
      for (const auto& source : offer.sources) {
        ways.push_back({target_of(source, router), nullptr});
        if (router.target.is_gpu() && !choice.override) {
          ways.push_back({target_of(source, router), nullptr, /*for_odd_sizes=*/true});
        }
      }
    }
  }
  // Last also where it has been tried, so that a failure speaks of the device's own arch.
  if (const Attempt own{&router.target, nullptr}; ways.empty() || ways.back() != own) {
    ways.push_back(own);
  }
  return ways;
}

}  // namespace gems
