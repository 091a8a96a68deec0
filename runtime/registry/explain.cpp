#include "runtime/registry/explain.h"

#include <set>

#include "runtime/core/error.h"
#include "runtime/core/settings.h"
#include "runtime/core/text.h"
#include "runtime/device/request.h"
#include "runtime/kernel/kernel_cache.h"
#include "runtime/registry/attempts.h"
#include "runtime/registry/dry_call.h"
#include "runtime/registry/router.h"
#include "runtime/registry/tuning/tuner.h"

namespace gems {
namespace {

/// Why the kernels of a choice cannot be had; nothing if they can, and then `bundles` has the files
/// that hold some.
std::optional<NoKernel> missing_kernel(Router& router, const Choice& choice,
                                       std::vector<std::string>& bundles) {
  const Target& target = router.target;
  const bool is_certain =
      settings().bundles.empty() && can_obtain_any(target) && target.capabilities == Capabilities();
  if (!choice.launches_kernels() || is_certain) return std::nullopt;
  try {
    attempt(router, choice, [&](Router& planner) {
      std::set<std::string> files;
      for (const KernelText& kernel : planner.trace(choice)) {
        if (const auto* file = check_obtainable(kernel, planner.target)) files.insert(*file);
      }
      bundles.assign(files.begin(), files.end());
    });
    return std::nullopt;
  } catch (const NoKernel& missing) {
    return missing;
  }
}

/// Sets the route, the implementation and the rejections, as `serve` would come to them.
void follow_route(const Entry& op, const Candidates& candidates, const Call& call,
                  const Target& target, Explanation& story) {
  Router router(op, candidates, call, target, &story.rejected);
  Choice choice = router.next();
  while (const auto missing = missing_kernel(router, choice, story.bundles))
    choice = router.instead_of(choice, *missing);

  const bool falls_back = choice.route == Route::host || choice.route == Route::reference;
  if (falls_back && settings().fallback == Fallback::error) {
    story.rejected.push_back({router.name_of(choice), "GEMS_FALLBACK=error forbids this route"});
    if (story.obstacle.empty()) story.obstacle = router.refusal();
  } else if (choice.route == Route::none) {
    if (story.obstacle.empty()) story.obstacle = router.dead_end();
  } else if (choice.route == Route::host) {
    Explanation on_host;
    follow_route(op, candidates, call, host_target(), on_host);
    story.implementation = on_host.implementation;
    story.bundles = on_host.bundles;
    if (on_host.route != Route::none) story.route = Route::host;
    if (story.obstacle.empty()) story.obstacle = on_host.obstacle;
  } else {
    story.implementation = router.name_of(choice);
    story.route = choice.route;
  }
}

/// An operator runs where its tensors are, but a placeholder is nowhere.
DeviceRequest device_for(const Call& call, const Where& where) {
  std::optional<DeviceRequest> theirs;
  call.for_each_tensor([&](const Tensor& tensor) {
    if (tensor.data()) theirs = DeviceRequest::of(tensor.device());
  });
  if (trim(where.vendor).empty()) return theirs ? *theirs : DeviceRequest::for_default_device();
  const VendorRecord& vendor = vendor_called(where.vendor);
  return theirs && theirs->vendor == &vendor ? *theirs : DeviceRequest::own(vendor);
}

}  // namespace

Explanation explain(const Entry& op, Call call, const Where& where) {
  const DeviceRequest request = device_for(call, where);
  const std::string arch = normalized(where.arch);
  std::string obstacle = request.obstacle();
  Target target = obstacle.empty() ? Target::of(request.open()) : Target::of(*request.vendor);
  if (!arch.empty() && arch != target.arch) {
    if (obstacle.empty())
      obstacle = fmt::format("{} here is {}, not {}.", target.device_id(), target.arch, arch);
    target = Target::of(*request.vendor, arch);
  }
  target.index = request.index;

  const DryCall dry(op, call);
  Explanation story{.vendor = target.vendor->name,
                    .dispatch_key = target.vendor->dispatch_key,
                    .obstacle = std::move(obstacle),
                    .outputs = dry.results()};
  if (dry.needs_implementation()) {
    follow_route(op, *op.candidates(), dry.call(), target, story);
  } else {
    story.route = Route::generic;
    story.implementation = fmt::format("{}.empty", op.schema.name());
  }
  return story;
}

std::vector<std::string> trace(const Entry& op, Call call, const Target& target) {
  const DryCall dry(op, call);
  if (!dry.needs_implementation()) return {};
  if (!op.generic) fail(ErrorCode::no_route, "[{}] The operator has no generic kernel.", call.op);
  const auto candidates = op.candidates();
  Router router(op, *candidates, dry.call(), target);
  router.use(tuned_knobs(router, {Route::generic}));
  std::vector<std::string> texts;
  for (KernelText& kernel : router.trace({Route::generic})) texts.push_back(std::move(kernel.ttir));
  return texts;
}

}  // namespace gems
