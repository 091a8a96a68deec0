#include "runtime/registry/bundle/wish_list.h"

#include <algorithm>
#include <cstring>

#include "runtime/core/error.h"
#include "runtime/core/pinned_settings.h"
#include "runtime/device/driver.h"
#include "runtime/kernel/digest.h"
#include "runtime/kernel/toolchain.h"
#include "runtime/registry/tuning/key.h"
#include "runtime/registry/tuning/tuner.h"

namespace gems {
namespace {

/// With neither an arch nor a device, the vendor's first arch, which is its most portable.
Target target_called(std::string_view name) {
  Target target = Target::parse(name);
  const auto archs = Driver::archs_of(*target.vendor);
  if (target.arch.empty() && !archs.empty() && !std::strpbrk(archs.front(), "*?[")) {
    target = Target::of(*target.vendor, archs.front());
  }
  if (target.arch.empty()) {
    fail(ErrorCode::usage, "[bundle] There is no device for '{0}' here, so write {0}:ARCH.{1}",
         name, archs.empty() ? "" : fmt::format(" Its archs are: {}.", fmt::join(archs, ", ")));
  }
  if (const Toolchain toolchain(target); toolchain.name().empty()) {
    fail(ErrorCode::unavailable, "[bundle] There is no code for '{}': {}.", name,
         toolchain.obstacle());
  }
  return target;
}

std::string describe(const Call& call) {
  std::vector<std::string> types;
  call.for_each_input([&](const Tensor& input) { types.push_back(to_string(input)); });
  return fmt::format("{}({})", call.op, fmt::join(types, ", "));
}

/// A default of 0 leaves the size to the kernel, and cannot be asked for.
Knobs those_admitted(const Operator& op, Knobs knobs) {
  std::erase_if(knobs, [&](const auto& setting) {
    const auto knob = std::ranges::find(op.knobs, setting.first, &Knob::name);
    return knob == op.knobs.end() || !knob->admits(setting.second);
  });
  return knobs;
}

std::string keys_of(const std::vector<KernelText>& kernels) {
  std::string keys;
  for (const KernelText& kernel : kernels) keys += KernelIdentity(kernel).key;
  return keys;
}

}  // namespace

WishList::WishList(std::string_view name)
    : target(target_called(name)), name(Toolchain(target).name()) {}

void WishList::add(const KernelText& kernel, const std::string& origin) {
  const KernelIdentity identity(kernel);
  // Code for a CPU gains nothing by promises. Elsewhere it does, but the next call may have an odd
  // length or address, and slower code is better than none.
  const bool takes_promises = !name.starts_with("cpu:") && !identity.promises.empty();
  if (takes_promises) wishes.try_emplace({identity.key, identity.promises}, kernel.ttir, origin);
  const std::string plain = without_promises(kernel.ttir);
  const auto [entry, is_new] = wishes.try_emplace({identity.key, {}}, plain, origin, true);
  Wish& wish = entry->second;
  wish.is_spare &= takes_promises;
  if (!is_new && wish.ttir != plain && without_locations(wish.ttir) != without_locations(plain)) {
    fail(ErrorCode::invalid_argument,
         "[bundle] {} and {} are different kernels with the same key, {}. If they are from the "
         "workloads of different releases, record those again.",
         wish.origin, origin, identity.key);
  }
}

void WishList::add_generic(Router& router, const Choice& choice, const Knobs* tuned) {
  Knobs read;
  router.use(tuned, &read);
  const std::vector<KernelText> kernels = router.trace(choice);
  for (const KernelText& kernel : kernels) add(kernel, describe(router.call));

  BundledPlan plan{.target = name,
                   .calls = std::string(TuningKey(router).text()),
                   .is_tuned = tuned != nullptr,
                   .knobs = those_admitted(router.op, std::move(read))};
  // A knob that is read twice may have had two defaults, for which one value cannot stand.
  router.use(&plan.knobs);
  if (keys_of(router.trace(choice)) != keys_of(kernels)) plan.knobs = tuned ? *tuned : Knobs();
  router.use(nullptr);
  plans.insert(std::move(plan));
}

void WishList::add_for_odd_sizes(Router& router, const Choice& choice) {
  router.plans_for_odd_sizes = true;
  for (const KernelText& kernel : router.trace(choice)) {
    wishes.try_emplace({KernelIdentity(kernel).key, {}}, without_promises(kernel.ttir),
                       describe(router.call), /*is_spare=*/true);
  }
  router.plans_for_odd_sizes = false;
}

void WishList::add(const WantedCall& wanted, bool emulates) {
  const PinnedSettings as_recorded(settings_with([&](Settings& changed) {
    changed.matmul_precision = wanted.precision;
    changed.deterministic = wanted.deterministic;
  }));
  Target there = target;
  if (emulates) there.capabilities.bf16 = false;
  const auto candidates = wanted.op.candidates();
  Router router(wanted.op, *candidates, wanted.call, there);
  const auto leave_out = [&](const std::string& cause) {
    left_out.insert(fmt::format("{} on {}: {}.", describe(wanted.call), name, cause));
  };
  try {
    Choice choice = router.next();
    const bool is_served = choice.override != nullptr;
    for (; choice.override; choice = router.next()) {
      if (!choice.launches_kernels()) continue;
      for (const KernelText& kernel : router.trace(choice)) add(kernel, router.name_of(choice));
    }
    if (!choice.launches_kernels()) {
      if (!is_served) leave_out(router.shortfall().cause);
      return;
    }
    add_generic(router, choice, nullptr);
    if (target.is_gpu()) add_for_odd_sizes(router, choice);
    const Knobs recorded = those_admitted(wanted.op, wanted.tuned);
    const Knobs* tuned = wanted.tuned_for == name ? &recorded : tuned_knobs(router, choice);
    if (tuned) add_generic(router, choice, tuned);
  } catch (const NoKernel& missing) {
    leave_out(missing.reason);
  }
}

}  // namespace gems
