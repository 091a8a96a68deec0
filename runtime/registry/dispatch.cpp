#include "runtime/registry/dispatch.h"

#include "runtime/core/stats.h"
#include "runtime/device/capture.h"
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
  Router router(op, candidates, call, Target::of(call.device()));
  const Choice choice = serve(router, replay);
  if (name) *name = router.name_of(choice);
  return choice.route;
}

/// Serves the call on copies of the tensors that it would otherwise change before it has read them.
Route run_apart(const Entry& op, const Candidates& candidates, const Call& call,
                std::string* name) {
  const auto like = [](const Tensor& tensor) {
    return Tensor::empty(tensor.shape(), tensor.dtype(), tensor.device());
  };
  const auto out_of_danger = [&](const Tensor& input) {
    if (!update_endangers(op, call, input)) return input;
    Tensor copy = like(input);
    transfer(input, copy);
    return copy;
  };
  const Substitution apart(call, out_of_danger, like);
  const Route route = route_and_run(op, candidates, apart, nullptr, name);
  for (std::size_t i = 0; i < call.outs().size(); ++i) transfer(apart.out[i], call.out[i]);
  return route;
}

Route check_and_run(const Entry& op, const Candidates& candidates, Call& call, const Replay& replay,
                    std::string* name) {
  checked_device(call);
  const Results results = prepare(op, call);
  if (op.verify) op.verify(call);
  if (!needs_implementation(call, results)) {
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (const auto& filler = results[i].filler) fill(call.out[i], *filler);
    }
    if (name) *name = std::string(call.op) + ".empty";
    return Route::generic;
  }
  return is_in_danger(op, call) ? run_apart(op, candidates, call, name)
                                : route_and_run(op, candidates, call, &replay, name);
}

/// Whether the call is like one that has passed the checks, and its elements are sound too.
bool is_known(const Entry& op, const Call& call, Replay& replay) {
  if (!replay.recall()) return false;
  if (op.verify) op.verify(call);
  return true;
}

/// Serves the call on this thread.
void run_recorded(const Entry& op, const Candidates& candidates, Call& call) {
  RecordedCall recorded(call);
  Replay replay(op, candidates.version, call);
  std::string* name = recorded.implementation();
  const Route route = is_known(op, call, replay)
                          ? route_and_run(op, candidates, call, &replay, name)
                          : check_and_run(op, candidates, call, replay, name);
  recorded.succeed(route);
  count(route);
}

[[gnu::noinline]] void run_on_current_stream(const Entry& op, Call& call) {
  const DeviceState& device = DeviceState::of(call.device());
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
  use.check_capture(call.op);
  run_recorded(op, *candidates, call);
}

/// Whether there is neither a stream nor a recorder to think of.
bool is_plain(Device device) {
  return !Queue::is_any_scoped() && !has_call_recorder() &&
         (device == Device() || !DeviceState::of(device).has_streams);
}

void run_settled(const Entry& op, Call& call) {
  if (!is_plain(call.device())) [[unlikely]] {
    run_on_current_stream(op, call);
    return;
  }
  Replay replay(op, op.version(), call);
  if (!is_known(op, call, replay)) {
    count(check_and_run(op, *op.candidates(), call, replay, nullptr));
  } else if (!replay.repeat_if_settled()) {
    count(route_and_run(op, *op.candidates(), call, &replay, nullptr));
  }
}

std::vector<Tensor> results_of_settled(const Entry& op, Call& call, const ResultSource& source) {
  std::vector<Tensor> results(call.outs().begin(), call.outs().end());
  if (!call.out) {
    const std::optional<Device> device = checked_device(call);
    const Results wanted = prepare(op, call);
    results = source(wanted, device ? *device : default_device());
    call.out = results.empty() ? nullptr : results.data();
    call.out_count = results.size();
  }
  run_settled(op, call);
  return results;
}

/// What settling has put in the place of None is a seed.
void check_no_seed_is_captured(const Call& given, const Call& settled, const DeviceState& device) {
  for (std::size_t i = 0; i < given.arguments.size(); ++i) {
    if (given.arguments[i].is_none() && settled.arguments[i].number() && is_captured(device)) {
      refuse_capture(device, given.op, "draw a new seed each time that it runs",
                     "Launch it outside the capture, or give a seed if the numbers may repeat.");
    }
  }
}

}  // namespace

std::vector<Tensor> new_results(const Results& results, Device device) {
  std::vector<Tensor> tensors;
  tensors.reserve(results.size());
  for (const Result& result : results) {
    tensors.push_back(Tensor::empty(result.shape, result.dtype, device));
  }
  return tensors;
}

std::vector<Tensor> dispatch(const Entry& op, Call call, const ResultSource& source) {
  if (!op.settle) return results_of_settled(op, call, source);
  const std::optional<Device> device = checked_device(call);
  KeptCall settled(call);
  op.settle(settled, /*is_explained=*/false);
  if (device) check_no_seed_is_captured(call, settled, DeviceState::of(*device));
  return results_of_settled(op, settled, source);
}

void dispatch_into(const Entry& op, Call& call) {
  if (op.settle) [[unlikely]] {
    dispatch(op, call);
  } else {
    run_settled(op, call);
  }
}

}  // namespace gems
