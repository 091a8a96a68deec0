#include "runtime/registry/dispatch.h"

#include "runtime/core/elements.h"
#include "runtime/core/error.h"
#include "runtime/core/log.h"
#include "runtime/core/settings.h"
#include "runtime/core/stats.h"
#include "runtime/registry/checks.h"
#include "runtime/registry/replay.h"
#include "runtime/registry/router.h"

namespace gems {
namespace {

void count(Route route) {
  counters.routes[static_cast<std::size_t>(route)].fetch_add(1, std::memory_order_relaxed);
}

/// Applies the policy to a call that is about to leave the device or its kernels.
void allow_fallback(const Call& call, Route route, const Shortfall& shortfall) {
  const Fallback policy = settings().fallback;
  if (policy == Fallback::error) {
    count(Route::none);
    throw Error(ErrorCode::no_route, refusal(call, shortfall));
  }
  if (policy == Fallback::warn) {
    warn_once(refusal(call, shortfall),
              fmt::format("[{}] {}, so the call takes the slower route '{}'. {}, or set "
                          "GEMS_FALLBACK=allow.",
                          call.op, shortfall.cause, to_string(route), shortfall.remedy));
  }
}

/// Calls `run` with the call's tensors in host memory, and brings the result back.
void on_host(const Call& call, const std::function<void(const Call&)>& run) {
  const Tensor& out = *call.out;
  if (out.device() == Device()) {
    run(call);
    return;
  }
  const Substitution staged(
      call, [](const Tensor& input) { return input.to(Device()); },
      Tensor::empty(out.shape(), out.dtype(), Device()));
  run(staged);
  copy_elements(*staged.out, out);
}

Route run_reference(const Entry& op, const Call& call, const Shortfall& shortfall) {
  allow_fallback(call, Route::reference, shortfall);
  on_host(call, op.reference);
  return Route::reference;
}

/// Runs the call, and gives the route that it took.
Route serve(const Entry& op, const Call& call, const Target& target,
            tl::LaunchRecord* record = nullptr) {
  const Choice choice = choose_route(op, call, target);
  switch (choice.route) {
    case Route::generic:
    case Route::emulated: try { op.generic(call, tl::Launcher(target, call.out->device(), record));
      } catch (const NoKernel& missing) {
        return run_reference(op, call, shortfall_of(missing));
      }
      break;
    case Route::host:
      allow_fallback(call, Route::host, shortfall_of(call, target));
      on_host(call, [&](const Call& staged) { serve(op, staged, host_target()); });
      break;
    case Route::reference: return run_reference(op, call, shortfall_of(call, target));
    default: as_for_override(call, [&](const Call& seen) { choice.override->run(seen, target); });
  }
  return choice.route;
}

[[gnu::noinline]] Route serve_by_way_of_a_copy(const Entry& op, Call call, const Target& target) {
  const Tensor& out = *call.out;
  const Tensor apart = Tensor::empty(out.shape(), out.dtype(), out.device());
  call.out = &apart;
  const Route route = serve(op, call, target);
  copy_elements(apart, out);
  return route;
}

Route run(const Entry& op, const Call& call, const Result& result, const Replay& replay) {
  const Tensor& out = *call.out;
  if (out.numel() == 0 || result.filler) {
    if (result.filler) fill_elements(out, *result.filler);
    return Route::generic;
  }
  const Target target = Target::of(out.device());
  if (out_endangers_input(op, call)) return serve_by_way_of_a_copy(op, call, target);
  tl::LaunchRecord record;
  const Route route = serve(op, call, target, &record);
  if (route == Route::generic || route == Route::emulated) replay.remember(route, record);
  return route;
}

}  // namespace

Tensor dispatch(const Entry& op, Call call) {
  if (call.out) {
    dispatch_into(op, call);
    return *call.out;
  }
  const std::optional<Device> device = checked_device(call);
  const Result result = prepare(op, call);
  Tensor out = Tensor::empty(result.shape, result.dtype, device ? *device : default_device());
  call.out = &out;
  const Replay replay(op, call);
  const Route repeated = replay.run();
  count(repeated != Route::none ? repeated : run(op, call, result, replay));
  return out;
}

void dispatch_into(const Entry& op, Call& call) {
  const Replay replay(op, call);
  Route route = replay.run();
  if (route == Route::none) {
    checked_device(call);
    const Result result = prepare(op, call);
    route = run(op, call, result, replay);
  }
  count(route);
}

}  // namespace gems
