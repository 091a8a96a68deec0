#include "runtime/registry/dispatch.h"

#include "runtime/core/stats.h"
#include "runtime/device/device_state.h"
#include "runtime/device/queue.h"
#include "runtime/device/transfer.h"
#include "runtime/registry/checks.h"
#include "runtime/registry/recorder.h"
#include "runtime/registry/serve.h"

namespace gems {
namespace {

/// `name`, if given, becomes that of the implementation.
Route route_and_run(const Entry& op, const Candidates& candidates, const Call& call,
                    const Replay* replay, std::string* name) {
  Router router(op, candidates, call, Target::of(call.out->device()));
  const Choice choice = serve(router, replay);
  if (name) *name = router.name_of(choice);
  return choice.route;
}

Route check_and_run(const Entry& op, const Candidates& candidates, Call& call, const Replay& replay,
                    std::string* name) {
  checked_device(call);
  const Result result = prepare(op, call);
  const Tensor& out = *call.out;
  if (out.numel() == 0 || result.filler) {
    if (result.filler) fill(out, *result.filler);
    if (name) *name = std::string(call.op) + ".empty";
    return Route::generic;
  }
  if (!out_endangers_input(op, call)) return route_and_run(op, candidates, call, &replay, name);

  const Tensor apart = Tensor::empty(out.shape(), out.dtype(), out.device());
  Call diverted = call;
  diverted.out = &apart;
  const Route route = route_and_run(op, candidates, diverted, nullptr, name);
  transfer(apart, out);
  return route;
}

/// Serves the call on this thread.
void run_recorded(const Entry& op, const Candidates& candidates, Call& call) {
  RecordedCall recorded(call);
  Replay replay(candidates.version, call);
  std::string* name = recorded.implementation();
  const Route route = replay.recall() ? route_and_run(op, candidates, call, &replay, name)
                                      : check_and_run(op, candidates, call, replay, name);
  recorded.succeed(route);
  count(route);
}

[[gnu::noinline]] void run_on_current_stream(const Entry& op, Call& call) {
  const DeviceState& device = DeviceState::of(call.out->device());
  const auto candidates = op.candidates();
  if (Queue* queue = Queue::deferring(device)) {
    checked_device(call);
    prepare(op, call);
    const auto kept = std::make_shared<KeptCall>(call);
    queue->submit([&op, candidates, kept] { run_recorded(op, *candidates, *kept); });
    return;
  }
  SmallVector<const Tensor*, 8> tensors;
  call.for_each_tensor([&](const Tensor& tensor) { tensors.push_back(&tensor); });
  const StreamUse use(device, tensors);
  run_recorded(op, *candidates, call);
}

/// Whether there is neither a stream nor a recorder to think of.
bool is_plain(Device device) {
  return !Queue::is_any_scoped() && !is_recording() &&
         (device == Device() || !DeviceState::of(device).has_streams);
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
  dispatch_into(op, call);
  return out;
}

void dispatch_into(const Entry& op, Call& call) {
  if (!is_plain(call.out->device())) [[unlikely]] {
    run_on_current_stream(op, call);
    return;
  }
  Replay replay(op.version(), call);
  if (!replay.recall()) {
    count(check_and_run(op, *op.candidates(), call, replay, nullptr));
  } else if (const Route route = replay.settled_route();
             route != Route::none && replay.relaunch()) {
    count(route);
  } else {
    count(route_and_run(op, *op.candidates(), call, &replay, nullptr));
  }
}

}  // namespace gems
