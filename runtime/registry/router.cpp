#include "runtime/registry/router.h"

#include <algorithm>

#include "runtime/core/settings.h"
#include "runtime/core/shape.h"
#include "runtime/core/text.h"
#include "runtime/device/device_state.h"
#include "runtime/kernel/launch_plan.h"
#include "runtime/registry/checks.h"
#include "runtime/registry/places.h"
#include "runtime/registry/serve.h"

namespace gems {
namespace {

bool uses(const Call& call, DType type) {
  bool found = call.type == type;
  call.for_each_tensor([&](const Tensor& tensor) { found |= tensor.dtype() == type; });
  return found;
}

bool fits_32_bits(const Operator& op, const Call& call) {
  // A kernel also counts the lanes by which its last tile overhangs.
  constexpr std::int64_t kLargestTile = 1 << 20;
  bool fits = !op.largest_index || op.largest_index(call) <= INT32_MAX - kLargestTile;
  call.for_each_tensor([&](const Tensor& tensor) {
    if (tensor.numel() == 0) return;
    const Extent extent(tensor);
    fits &= tensor.numel() <= INT32_MAX - kLargestTile && extent.lowest >= INT32_MIN &&
            extent.highest <= INT32_MAX;
  });
  return fits;
}

bool has_0_dim(const Call& call) {
  bool found = false;
  call.for_each_tensor([&](const Tensor& tensor) { found |= tensor.rank() == 0; });
  return found;
}

bool lists(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::count(names, name) > 0;
}

Shortfall lack_of_type(const Call& call, const Target& target, DType type, std::string_view name,
                       std::string_view other) {
  bool in_input = false;
  call.for_each_input([&](const Tensor& input) { in_input |= input.dtype() == type; });
  if (in_input) {
    return {fmt::format("{} has no {}", target.device_id(), name),
            fmt::format("Cast the input to {}", other)};
  }
  return {fmt::format("{} has no {} for the result", target.device_id(), name),
          "Use a device with that type"};
}

/// Bounds how deep overrides call each other on this thread, so that a loop is not a crash.
class Nesting {
 public:
  explicit Nesting(const Call& call, const Override& override) {
    constexpr int kDeepest = 64;
    if (depth_ == kDeepest) {
      fail(ErrorCode::usage,
           "[{}] {} is called from {} other implementations, so they seem to call each other "
           "without end. To pass a call on, use Call::next.",
           call.op, override.name, kDeepest);
    }
    ++depth_;
  }
  Nesting(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  static constinit inline thread_local int thread_depth = 0;
  int& depth_ = thread_depth;
};

}  // namespace

auto Router::show(const Override* override, Phase phase, const auto& visit) {
  // The call that is shown ends here, and the router may be used again.
  struct Showing {
    Router& router;
    ~Showing() {
      router.current_ = nullptr;
      router.shown_ = nullptr;
    }
  };
  const Showing showing{*this};
  current_ = override;
  phase_ = phase;
  Call seen = call;
  seen.router = this;
  shown_ = &seen;
  if (!override || !has_0_dim(call)) return visit(seen);
  const auto lifted = [](const Tensor& tensor) {
    return tensor.rank() == 0 ? tensor.view({1}) : tensor;
  };
  const Substitution with_dims(seen, lifted, lifted);
  shown_ = &with_dims;
  return visit(with_dims);
}

Router::Lack Router::first_lack() const {
  const OperatorFilter& filter = *candidates.filter;
  if (lists(filter.exclude, call.op) || !(filter.only.empty() || lists(filter.only, call.op))) {
    return Lack::filter;
  }
  const Capabilities& has = target.capabilities;
  if (lists(target.vendor->unused, call.op)) return Lack::unused;
  if (!has.fp64 && uses(call, DType::f64)) return Lack::fp64;
  if (!has.int64 && uses(call, DType::i64)) return Lack::int64;
  if (!has.int64 && !fits_32_bits(op, call)) return Lack::wide_offsets;
  return !has.bf16 && uses(call, DType::bf16) ? Lack::bf16 : Lack::nothing;
}

Choice Router::next() {
  if (const Lack lack = first_lack(); lack != Lack::nothing) {
    lack_ = lack;
    if (rejected_) reject_rest(shortfall().cause);
    return lack == Lack::bf16 && op.generic ? Choice{Route::emulated} : fall_back(lack);
  }
  while (position_ < candidates.overrides.size()) {
    const Override& override = *candidates.overrides[position_++];
    if (!override.is_for(target)) continue;
    has_met_override_ = true;
    const Reason reason = reason_to_decline(override);
    if (!reason) return {override.route, &override};
    if (rejected_) rejected_->push_back({override.name, std::string(reason.text())});
  }
  return op.generic ? Choice{Route::generic} : fall_back(Lack::generic);
}

Choice Router::instead_of(const Choice& choice, const NoKernel& missing) {
  if (rejected_) rejected_->push_back({name_of(choice), missing.reason});
  if (choice.override) return next();
  missing_kernel_ = missing.reason;
  const bool lacks_arch =
      !target.arch.empty() && !Driver::may_have_arch(*target.vendor, target.arch);
  return fall_back(missing.is_for_a_type() || lacks_arch ? Lack::other_device : Lack::kernel);
}

Choice Router::fall_back(Lack lack) {
  lack_ = lack;
  // The CPU would be filtered too. And where a kernel cannot be had, one for the CPU is no
  // likelier.
  const bool cpu_could = lack != Lack::filter && (lack != Lack::kernel || !op.reference);
  if (target.is_accelerator() && cpu_could) return {Route::host};
  return {op.reference ? Route::reference : Route::none};
}

/// The device lacks something, so all of its own implementations are out, for one reason.
void Router::reject_rest(const std::string& reason) {
  for (const auto& override : candidates.overrides) {
    if (override->is_for(target)) rejected_->push_back({override->name, reason});
  }
  if (op.generic) rejected_->push_back({name_of({Route::generic}), reason});
}

Reason Router::reason_to_decline(const Override& override) {
  const auto& excluded = candidates.filter->exclude;
  if (!excluded.empty() && lists(excluded, normalized(override.name)))
    return "the operator filter leaves it out";
  if (override.nondeterministic && settings().deterministic)
    return "its results can differ between runs";
  if (op.takes_empty && has_empty_input(call)) return "an input is empty";
  if (!override.declines) return {};
  const Nesting nesting(call, override);
  return show(&override, Phase::asking, override.declines);
}

void Router::invoke(const Choice& choice, const tl::Launcher& launcher) {
  const Override* override = choice.override;
  if (!override) {
    show(nullptr, Phase::running, [&](const Call& seen) { op.generic(seen, launcher); });
    return;
  }
  const Nesting nesting(call, *override);
  show(override, Phase::running, [&](const Call& seen) {
    override->run ? override->run(seen) : override->kernel(seen, launcher);
  });
}

void Router::run_dry(const Choice& choice, const tl::Launcher& launcher) {
  const KernelFunction& function = choice.override ? choice.override->kernel : op.generic;
  show(choice.override, Phase::tracing, [&](const Call& seen) { function(seen, launcher); });
}

std::vector<KernelText> Router::trace(const Choice& choice) {
  std::vector<KernelText> texts;
  run_dry(choice, tl::Launcher(target, texts));
  return texts;
}

LaunchPlan Router::plan(const Choice& choice) const {
  const Places places(op, call);
  LaunchPlan plan(target, places.size());
  std::size_t next = 0;
  const auto stand_in = [&](const Tensor& tensor) {
    return plan.stand_in(tensor, places[next++].twin);
  };
  const Substitution stand_ins(call, stand_in, stand_in);
  Router there = with(stand_ins);
  there.run_dry(choice, tl::Launcher(target, target.device->handle(), plan));
  return plan;
}

Router Router::with(const Call& other) const {
  Router router(op, candidates, other, target);
  router.position_ = position_;
  router.plans_for_odd_sizes = plans_for_odd_sizes;
  router.use(knobs_, read_);
  return router;
}

Router Router::on(const Target& other) const {
  Router router(op, candidates, call, other);
  router.position_ = position_;
  return router;
}

const TuningRule* Router::rule_for(const Override* override, std::string_view key,
                                   bool lists_candidates) const {
  const TuningRule* borrowed = nullptr;  // With a built-in driver come its vendor's sizes.
  for (const TuningRule& rule : override ? override->tuning : op.tuning) {
    const bool is_theirs =
        rule.vendor == target.vendor || (override != nullptr && rule.vendor == override->owner);
    const bool is_lent = borrowed == nullptr && target.is_gpu() && rule.vendor->is_builtin &&
                         rule.vendor->driver == target.vendor->driver;
    if (!is_theirs && !is_lent) continue;
    if (rule.key != key || rule.lists_candidates != lists_candidates) continue;
    if (!rule.arch.empty() && !arch_matches(rule.arch, target.arch)) continue;
    if (is_theirs) return &rule;
    borrowed = &rule;
  }
  return borrowed;
}

std::string Router::name_of(const Choice& choice) const {
  return choice.override ? choice.override->name
                         : fmt::format("{}.{}", call.op, to_string(choice.route));
}

Shortfall Router::shortfall() const {
  const std::string device = target.device_id();
  switch (lack_) {
    case Lack::filter:
      return {fmt::format("The operator filter leaves {} out", call.op), "Let it in"};
    case Lack::fp64: return lack_of_type(call, target, DType::f64, "float64", "float32");
    case Lack::int64: return lack_of_type(call, target, DType::i64, "int64", "int32");
    case Lack::bf16: return {device + " has no bfloat16", "Cast the input to float32"};
    case Lack::wide_offsets:
      return {device + " has no int64, and the offsets do not fit 32 bits", "Split the tensors"};
    case Lack::kernel: return {missing_kernel_, NoKernel::kRemedy};
    case Lack::other_device: return {missing_kernel_, "Use another device"};
    case Lack::unused:
      return {fmt::format("{} is on {}'s list of unused operators", call.op, target.vendor->name),
              "Use another device"};
    default:
      return {fmt::format("{} has no generic kernel, and nothing for {} accepts the call", call.op,
                          device),
              "Register an implementation"};
  }
}

std::string Router::refusal() const {
  const auto [cause, remedy] = shortfall();
  return fmt::format("[{}] {}. {}, or set GEMS_FALLBACK=allow.", call.op, cause, remedy);
}

std::string Router::dead_end() const {
  const auto [cause, remedy] = shortfall();
  return fmt::format("[{}] {}, and there is no reference to fall back on. {}.", call.op, cause,
                     remedy);
}

Target host_target() {
  Target cpu = Target::of(Device());
  cpu.capabilities = {};
  return cpu;
}

void Call::next() const {
  if (!router || !router->current_ || router->phase_ == Router::Phase::asking) {
    fail(ErrorCode::usage, "[{}] Only an implementation that is serving a call can pass it on.",
         op);
  }
  const Call& shown = *router->shown_;
  if (out != shown.out || arguments.data() != shown.arguments.data()) {
    fail(ErrorCode::usage,
         "[{}] Call::next passes a call on as it came. For another, call the operator.", op);
  }
  if (router->phase_ == Router::Phase::tracing) return;
  Router rest = *router;
  serve(rest);
}

std::int64_t Call::tuning(std::string_view key, std::int64_t otherwise) const {
  if (!router) return otherwise;
  const std::string name = normalized(key);
  const TuningRule* rule = router->rule_for(router->current_, name, /*lists_candidates=*/false);
  std::int64_t value = rule ? rule->values.front() : otherwise;
  if (router->phase_ == Router::Phase::asking) return value;  // No route depends on a timing.
  if (const Knobs* knobs = router->knobs_) {
    if (const auto tuned = knobs->find(name); tuned != knobs->end()) value = tuned->second;
  }
  if (router->read_) router->read_->insert_or_assign(name, value);
  return value;
}

}  // namespace gems
