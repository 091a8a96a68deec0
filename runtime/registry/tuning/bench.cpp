#include "runtime/registry/tuning/bench.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "runtime/device/device_state.h"
#include "runtime/device/queue.h"

namespace gems {
namespace {

constexpr double kSampleSeconds = 1e-3;

}  // namespace

Stream direct_stream(const DeviceState& device) {
  return Queue::deferring(device) ? Queue::unscoped(device) : Stream::current(device.handle());
}

CallBench::CallBench(const Router& router, const Choice& choice)
    : choice_(choice),
      stream_(direct_stream(*router.target.device)),
      scratch_(router.op, router.call),
      router_(router.with(scratch_.call())) {
  scratch_.call().for_each_tensor([&](const Tensor& each) { addresses_.push_back(each.data()); });
  router_.use(nullptr, &defaults_);
  if (choice.override) {
    router_.invoke(choice, tl::Launcher(router.target, stream_.device()));
  } else {
    router_.plan(choice);
  }
}

Knobs CallBench::changes_in(const Knobs& knobs) const {
  Knobs changes;
  std::ranges::set_difference(knobs, defaults_, std::inserter(changes, changes.end()));
  return changes;
}

CallBench::Entrant& CallBench::entrant(const Knobs& knobs) {
  if (const auto known = entrants_.find(knobs); known != entrants_.end()) return known->second;
  Entrant fresh{changes_in(knobs)};
  if (choice_.override) {
    for (const auto& [name, value] : knobs) fresh.fingerprint += fmt::format("{} ", value);
  } else {
    router_.use(&fresh.changes);
    fresh.fingerprint = fresh.plan.emplace(router_.plan(choice_)).fingerprint();
  }
  return entrants_.emplace(knobs, std::move(fresh)).first->second;
}

std::string CallBench::fingerprint(const Knobs& knobs) { return entrant(knobs).fingerprint; }

void CallBench::build(std::span<const Knobs> candidates) {
  std::vector<Order> orders;
  for (const Knobs& knobs : candidates) {
    const auto known = entrants_.find(knobs);
    if (known == entrants_.end()) continue;
    if (const auto& plan = known->second.plan) {
      std::ranges::copy(plan->orders(), std::back_inserter(orders));
    }
  }
  fulfil_all(orders);
}

void CallBench::with_call(const Knobs& knobs, const auto& use) {
  Entrant& own = entrant(knobs);
  if (own.plan && !own.is_loaded && !own.plan->load()) own.plan.reset();
  own.is_loaded = true;
  if (!own.plan) {
    router_.use(&own.changes);
    use([&] { router_.invoke(choice_, tl::Launcher(router_.target, stream_.device())); });
    return;
  }
  LaunchPlan& plan = *own.plan;
  plan.allocate();
  use([&] { plan.run(addresses_.data()); });
  plan.release();
}

double CallBench::sample(const Knobs& knobs) {
  int& runs = entrant(knobs).runs_in_sample;
  // Only a generic kernel is known to be safe on whatever it has left in its inputs.
  const bool needs_fresh_inputs = choice_.override != nullptr && scratch_.changes_inputs();
  double seconds = 0;
  with_call(knobs, [&](const auto& call) {
    const auto time = [&](int count) {
      scratch_.restore();
      const Event start = stream_.record();
      for (int run = 0; run < count; ++run) call();
      return stream_.record().seconds_since(start) / count;
    };
    if (runs == 0) {
      time(1);  // It meets cold caches, and pages that are not mapped yet.
      const auto start = std::chrono::steady_clock::now();
      seconds = time(1);
      const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
      const double fitting = kSampleSeconds / std::max(spent.count(), 1e-7);
      runs = needs_fresh_inputs ? 1 : std::max(static_cast<int>(fitting), 1);
      if (runs == 1) return;
    }
    seconds = time(runs);
  });
  return std::max(seconds, 1e-9);  // A device's clock may be coarse.
}

std::vector<Tensor> CallBench::results_with(const Knobs& knobs) {
  scratch_.reset();
  with_call(knobs, [](const auto& call) { call(); });
  return scratch_.snapshot();
}

bool CallBench::is_right(const Knobs& knobs) {
  if (!right_) right_ = results_with(defaults_);
  return agree(*right_, results_with(knobs), scratch_.call().type);
}

}  // namespace gems
