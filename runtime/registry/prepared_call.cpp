// Operators' calls that are resolved ahead of time.

#include <deque>

#include "runtime/core/stats.h"
#include "runtime/device/capture.h"
#include "runtime/device/device_state.h"
#include "runtime/device/queue.h"
#include "runtime/kernel/launch_plan.h"
#include "runtime/kernel/prepared.h"
#include "runtime/registry/attempts.h"
#include "runtime/registry/bundle/workload.h"
#include "runtime/registry/checks.h"
#include "runtime/registry/dispatch.h"
#include "runtime/registry/dry_call.h"
#include "runtime/registry/places.h"
#include "runtime/registry/recorder.h"
#include "runtime/registry/tuning/tuner.h"

namespace gems {
namespace {

/// A call whose tensors can be exchanged with no heap memory. It refers to all else of the model's.
class MovableCall : public Call {
 public:
  explicit MovableCall(const Call& model)
      : Call(model), outs_(model.outs().begin(), model.outs().end()) {
    for (const Argument& argument : model.arguments) list_.push_back(own(argument));
    for (Tensor& result : outs_) tensors.push_back(&result);
    arguments = list_;
    out = outs_.empty() ? nullptr : outs_.data();
  }
  MovableCall(const MovableCall&) = delete;

  /// The inputs, and then the results.
  std::vector<Tensor*> tensors;

 private:
  Argument own(const Argument& argument) {
    if (const Tensor* one = argument.tensor())
      return *tensors.emplace_back(&singles_.emplace_back(*one));
    if (!argument.tensors()) return argument;
    for (std::optional<Tensor>& each : lists_.emplace_back(*argument.tensors())) {
      if (each) tensors.push_back(&*each);
    }
    return lists_.back();
  }

  std::deque<Tensor> singles_;
  std::deque<TensorList> lists_;
  std::vector<Tensor> outs_;
  std::vector<Argument> list_;
};

/// Where it has a plan that fits, a launch only makes that plan's launches. Any other is an
/// ordinary call.
class PreparedCall final : public PreparedLaunch::State {
 public:
  /// `call` has its results, and is not settled.
  PreparedCall(const Entry& op, const Call& call, Device place)
      : State(std::string(call.op), place, tensors_of(call)),
        op_(op),
        state_(DeviceState::of(place)),
        call_(call),
        moved_(call_),
        places_(op, call),
        is_own_admitted_(places_.admit(own_addresses.data())) {
    for (const Tensor& tensor : tensors) held_.push_back(&tensor);
    resolve();
  }

  void launch(void* const* addresses) override {
    if (version_ != op_.version() || settings_ != &settings()) [[unlikely]]
      resolve();
    const bool fits =
        addresses == own_addresses.data() ? is_own_admitted_ : places_.admit(addresses);
    if (plan_ && fits && is_plain_ && !has_call_recorder() && !Queue::is_any_scoped()) [[likely]] {
      plan_->run(addresses);
      tally_.count(route_);
    } else {
      launch_with_care(addresses, fits);
    }
  }

 private:
  [[gnu::noinline]] void resolve() {
    plan_.reset();
    settings_ = nullptr;
    const Settings& now = settings();
    const auto candidates = op_.candidates();
    // One that settles has no plan to renew, and its own elements may no longer be sound.
    if (version_ == 0 || !settles_) plan_under(*candidates);
    version_ = candidates->version;
    settings_ = &now;
  }

  void plan_under(const Candidates& candidates) {
    const DryCall dry(op_, call_);
    if (!dry.needs_implementation()) return;
    moved_.type = dry.call().type;
    Router router(op_, candidates, dry.call(), Target::of(device));
    if (is_recording_workload()) record_call(router);
    const Choice choice = router.next();
    if (!choice.launches_kernels()) return;
    // An override is asked on every call, and so is an operator that settles its arguments.
    const bool is_fixed = !router.has_met_override() && !settles_ &&
                          !is_in_danger(op_, router.call) && !awaits_tuning(router, choice);
    try {
      attempt(router, choice, [&](const Router& planner) {
        LaunchPlan plan = planner.plan(choice);
        if (!plan.load() || !is_fixed) return;
        allocate(plan);
        plan_.emplace(std::move(plan));
      });
    } catch (const NoKernel&) {
      return;  // The ordinary call falls back, or says why it may not.
    }
    route_ = choice.route;
    stream_ = native_stream(state_);
  }

  [[gnu::noinline]] void launch_with_care(void* const* addresses, bool fits) {
    if (!plan_ || !fits || has_call_recorder() || Queue::deferring(state_)) {
      std::optional<PreparedUse::Scope> scope;
      if (lasting_use) scope.emplace(*lasting_use, is_captured(state_));
      dispatch_into(op_, at(addresses));
    } else if (lasting_use) {
      const PreparedUse::Scope scope(*lasting_use, /*is_captured=*/false);
      run(*plan_, lasting_use->enter(), addresses);
    } else {
      const StreamUse use(state_, held_);
      run(*plan_, use.stream(), addresses);
    }
  }

  void run(LaunchPlan& plan, void* stream, void* const* addresses) {
    if (op_.verify) op_.verify(at(addresses));
    if (stream != stream_) {  // The other stream may still be at work on the temporaries.
      allocate(plan);
      stream_ = stream;
    }
    plan.run(addresses);
    tally_.count(route_);
  }

  void allocate(LaunchPlan& plan) {
    if (lasting_use) {
      plan.allocate(*lasting_use);
    } else {
      plan.allocate();
    }
  }

  Call& at(void* const* addresses) {
    for (std::size_t i = 0; Tensor* tensor : moved_.tensors) {
      if (tensor->data() != addresses[i] || tensor->device() != device) {
        *tensor = moved(i, addresses[i]);
      }
      ++i;
    }
    return moved_;
  }

  const Entry& op_;
  const DeviceState& state_;
  const KeptCall call_;
  MovableCall moved_;
  const Places places_;
  const bool is_own_admitted_;
  const bool settles_ = op_.settle && !(op_.is_settled && op_.is_settled(call_));
  const bool is_plain_ = !state_.has_streams && !op_.verify;
  std::vector<const Tensor*> held_;
  const Tally tally_;

  /// Under which the rest holds.
  std::uint64_t version_ = 0;
  const Settings* settings_ = nullptr;
  std::optional<LaunchPlan> plan_;
  Route route_ = Route::none;
  void* stream_ = nullptr;  ///< That of the plan's temporaries.
};

}  // namespace

PreparedLaunch prepare_call(std::string_view op, const std::vector<NamedArgument>& arguments) {
  const Entry& entry = Registry::instance().find(op);
  KeptCall call(entry.schema.bind(arguments));
  const std::vector<Tensor> given = tensors_of(call);
  const Device device = device_among(op, given);
  if (!call.out) {
    std::vector<Tensor> results = DryCall(entry, call).results();
    if (std::ranges::none_of(given, is_placeholder)) {
      for (Tensor& each : results) each = Tensor::empty(each.shape(), each.dtype(), device);
    }
    call.set_outs(std::move(results));
  }
  return PreparedLaunch(std::make_unique<PreparedCall>(entry, call, device));
}

void compile_ahead(std::string_view op, const std::vector<NamedArgument>& arguments) {
  const Entry& entry = Registry::instance().find(op);
  const BoundCall call = entry.schema.bind(arguments);
  const Device device = device_among(op, tensors_of(call));
  const DryCall dry(entry, call);
  if (!dry.needs_implementation()) return;
  const auto candidates = entry.candidates();
  Router router(entry, *candidates, dry.call(), Target::of(device));
  const Choice choice = router.next();
  if (!choice.launches_kernels()) return;
  make_attempt(router, attempts_at(router, choice)[0], [&](const Router& planner) {
    const LaunchPlan plan = planner.plan(choice);
    for (const Order& order : plan.orders()) fulfil_later(order);
  });
}

}  // namespace gems
