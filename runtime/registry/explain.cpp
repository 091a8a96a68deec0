#include "runtime/registry/explain.h"

#include "runtime/core/error.h"
#include "runtime/core/settings.h"
#include "runtime/core/text.h"
#include "runtime/kernel/kernel_cache.h"
#include "runtime/registry/checks.h"
#include "runtime/registry/router.h"

namespace gems {
namespace {

/// A prepared call whose `out`, if it did not bring one, is a placeholder.
class DryCall {
 public:
  DryCall(const Entry& op, Call call)
      : call_(call),
        result_(prepare(op, call_)),
        out_(Tensor::placeholder(result_.shape, result_.dtype)) {
    if (!call_.out) call_.out = &out_;
  }
  DryCall(const DryCall&) = delete;

  const Call& call() const { return call_; }
  const Tensor& result() const { return out_; }
  bool needs_implementation() const { return out_.numel() > 0 && !result_.filler; }

 private:
  Call call_;
  Result result_;
  Tensor out_;
};

std::vector<std::string> kernels_of(const Entry& op, const Call& call, const Target& target) {
  std::vector<std::string> texts;
  op.generic(call, tl::Launcher(target, texts));
  return texts;
}

std::optional<Shortfall> missing_kernel(const Entry& op, const Call& call, const Target& target) {
  if (compiler_obstacle().empty()) return std::nullopt;
  try {
    for (const std::string& ttir : kernels_of(op, call, target)) check_obtainable(ttir, target);
    return std::nullopt;
  } catch (const NoKernel& missing) {
    return shortfall_of(missing);
  }
}

/// Sets the route, the implementation and the rejections, as `dispatch` would come to them.
void follow_route(const Entry& op, const Call& call, const Target& target, Explanation& story) {
  Choice choice = choose_route(op, call, target, &story.rejected);
  std::optional<Shortfall> shortfall;
  if (choice.route == Route::host || choice.route == Route::reference) {
    shortfall = shortfall_of(call, target);
  } else if (!choice.override) {
    shortfall = missing_kernel(op, call, target);
    if (shortfall) {
      story.rejected.push_back({implementation_name(call, choice), shortfall->cause});
      choice = {Route::reference};
    }
  }

  if (shortfall && settings().fallback == Fallback::error) {
    story.rejected.push_back(
        {implementation_name(call, choice), "GEMS_FALLBACK=error forbids this route"});
    if (story.obstacle.empty()) story.obstacle = refusal(call, *shortfall);
    return;
  }
  story.implementation = implementation_name(call, choice);
  if (choice.route == Route::host) {
    Explanation on_host;
    follow_route(op, call, host_target(), on_host);
    story.implementation = on_host.implementation;
  }
  story.route = choice.route;
}

/// An operator runs where its tensors are, but a placeholder is nowhere.
DeviceRequest device_for(const Call& call, const Where& where) {
  if (!trim(where.vendor).empty()) return {.vendor = &vendor_called(where.vendor)};
  std::optional<Device> device;
  call.for_each_tensor([&](const Tensor& tensor) {
    if (tensor.data()) device = tensor.device();
  });
  if (!device) return DeviceRequest::for_default_device();
  const Target target = Target::of(*device);
  return {.vendor = target.vendor, .index = target.index};
}

}  // namespace

Explanation explain(const Entry& op, Call call, const Where& where) {
  const DeviceRequest request = device_for(call, where);
  const std::string arch = normalized(where.arch);
  Target target = Target::of(*request.vendor, arch);
  target.index = request.index;

  const DryCall dry(op, call);
  Explanation story{.vendor = target.vendor->name,
                    .dispatch_key = target.vendor->dispatch_key,
                    .obstacle = request.obstacle(),
                    .outputs = {dry.result()}};
  if (const auto here = Target::of(*request.vendor).arch;
      story.obstacle.empty() && target.arch != here) {
    story.obstacle = fmt::format("{} here is {}, not {}.", target.device_id(), here, target.arch);
  }
  if (dry.needs_implementation()) {
    follow_route(op, dry.call(), target, story);
  } else {
    story.route = Route::generic;
    story.implementation = fmt::format("{}.empty", op.schema.name());
  }
  return story;
}

std::vector<std::string> trace(const Entry& op, Call call, const Target& target) {
  const DryCall dry(op, call);
  if (!dry.needs_implementation()) return {};
  return kernels_of(op, dry.call(), target);
}

}  // namespace gems
