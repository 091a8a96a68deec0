#include "runtime/registry/serve.h"

#include "runtime/core/error.h"
#include "runtime/core/log.h"
#include "runtime/core/stats.h"
#include "runtime/device/device_state.h"
#include "runtime/device/queue.h"
#include "runtime/device/transfer.h"
#include "runtime/registry/attempts.h"
#include "runtime/registry/bundle/workload.h"
#include "runtime/registry/tuning/tuner.h"

namespace gems {
namespace {

constinit thread_local std::optional<Fallback> scoped_policy;

[[noreturn]] void refuse(const std::string& message) {
  count(Route::none);
  throw Error(ErrorCode::no_route, message);
}

/// Applies the policy to a call that is about to leave the device or its kernels.
void allow_fallback(const Router& router, Route route) {
  const Fallback policy = scoped_policy.value_or(settings().fallback);
  if (policy == Fallback::error) refuse(router.refusal());
  if (policy == Fallback::allow) return;
  const auto [cause, remedy] = router.shortfall();
  warn_once(router.refusal(),
            fmt::format("[{}] {}, so the call takes the slower route '{}'. {}, or set "
                        "GEMS_FALLBACK=allow.",
                        router.call.op, cause, to_string(route), remedy));
}

/// A copy on the CPU. What is broadcast stays so, and is copied once.
Tensor staged(const Tensor& input) {
  Dims distinct = input.shape();
  for (std::size_t dim = 0; dim < distinct.size(); ++dim) {
    if (input.strides()[dim] == 0) distinct[dim] = 1;
  }
  const Tensor copy = Tensor::empty(distinct, input.dtype(), Device());
  transfer(input.as_strided(distinct, input.strides()), copy);
  Dims strides = copy.strides();
  for (std::size_t dim = 0; dim < distinct.size(); ++dim) {
    if (distinct[dim] != input.shape()[dim]) strides[dim] = 0;
  }
  return copy.as_strided(input.shape(), strides);
}

/// Calls `run` with the call's tensors on the CPU, and brings back what it has written.
void on_host(const Operator& op, const Call& call, const std::function<void(const Call&)>& run) {
  if (call.device() == Device()) {
    run(call);
    return;
  }
  // What `run` itself calls must not be left on a stream of the CPU.
  const StreamScope at_once(Queue::unscoped(DeviceState::host()));
  const Substitution on_cpu(call, staged, [](const Tensor& result) {
    return Tensor::empty(result.shape(), result.dtype(), Device());
  });
  run(on_cpu);
  for (const std::size_t i : op.schema.updated()) {
    if (const Tensor* updated = call.optional_tensor(i)) transfer(on_cpu.tensor(i), *updated);
  }
  for (std::size_t i = 0; i < call.outs().size(); ++i) transfer(on_cpu.out[i], call.out[i]);
}

void run_generic(Router& router, const Choice& choice, const Replay* replay) {
  if (replay && replay->relaunch()) return;
  const bool is_final = tune_if_asked(router, choice);
  tl::LaunchRecord record;
  attempt(router, choice, [&](Router& planner) {
    record = {};
    planner.invoke(choice, tl::Launcher(planner.target, router.call.device(), &record));
  });
  if (replay && is_final) replay->remember(choice.route, !router.has_met_override(), record);
}

}  // namespace

FallbackScope::FallbackScope(Fallback policy) : outer_(std::exchange(scoped_policy, policy)) {}

FallbackScope::~FallbackScope() { scoped_policy = outer_; }

void run_choice(Router& router, const Choice& choice, const Replay* replay) {
  switch (choice.route) {
    case Route::none: refuse(router.dead_end());
    case Route::generic:
    case Route::emulated: run_generic(router, choice, replay); break;
    case Route::host:
      allow_fallback(router, Route::host);
      on_host(router.op, router.call, [&](const Call& on_cpu) {
        const Target cpu = host_target();
        Router there(router.op, router.candidates, on_cpu, cpu);
        serve(there);
      });
      break;
    case Route::reference:
      allow_fallback(router, Route::reference);
      on_host(router.op, router.call, router.op.reference);
      break;
    default:
      if (replay) replay->remember();
      tune_if_asked(router, choice);
      attempt(router, choice, [&](Router& planner) {
        planner.invoke(choice, tl::Launcher(planner.target, router.call.device()));
      });
  }
}

Choice serve(Router& router, const Replay* replay) {
  if (is_recording_workload()) [[unlikely]]
    record_call(router);
  for (Choice choice = router.next();;) {
    try {
      run_choice(router, choice, replay);
      return choice;
    } catch (const NoKernel& missing) {
      if (!choice.launches_kernels()) throw;
      choice = router.instead_of(choice, missing);
    }
  }
}

}  // namespace gems
