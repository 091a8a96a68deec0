#include "runtime/kernel/bundle/shelf.h"

#include <algorithm>

#include "gems/bundle.h"
#include "runtime/core/error.h"
#include "runtime/core/file.h"
#include "runtime/core/fork.h"
#include "runtime/core/lasting.h"
#include "runtime/core/lifetime.h"
#include "runtime/device/device_state.h"
#include "runtime/kernel/toolchain.h"

namespace gems {
namespace {

namespace fs = std::filesystem;

struct Files {
  ForkSafeMutex mutex;
  std::map<fs::path, Bundle> read;
};

/// Puts a node at the head of a list that is never shortened. Threads that race may each add an
/// equal one.
template <class Node>
const Node& push(std::atomic<const Node*>& head, Node& node, const Node*& next) {
  next = head;
  while (!head.compare_exchange_weak(next, &node)) {
  }
  return node;
}

/// Code for an arch may need more than a lesser device of that arch, or of a later one, has.
bool fits(const KernelBinary& kernel, const Target& target) {
  if (!target.device || kernel.threads == 0) return true;
  const DeviceParameters& has = target.device->profile().parameters;
  return kernel.threads <= has.max_work_group_size &&
         std::cmp_less_equal(kernel.scratch_bytes, has.local_memory);
}

std::ptrdiff_t count_of(const Promises& promises) {
  return std::ssize(promises) - std::ranges::count(promises, 1);
}

}  // namespace

const Bundle& bundle_in(const fs::path& file) {
  auto& files = immortal<Files>();
  {
    const std::scoped_lock lock(files.mutex);
    if (const auto known = files.read.find(file); known != files.read.end()) return known->second;
  }
  Bundle bundle = read_bundle(file);  // With no lock, for which a fork would have to wait.
  const std::scoped_lock lock(files.mutex);
  return files.read.try_emplace(file, std::move(bundle)).first->second;
}

Bundle read_bundle(const fs::path& file) {
  // A device or a pipe may have no end.
  if (std::error_code ignored; fs::is_other(file, ignored)) {
    fail(ErrorCode::io, "[bundle] '{}' is not a regular file.", file.string());
  }
  std::string bytes;
  try {
    bytes = read_file(file);
  } catch (const Error& error) {
    fail(ErrorCode::io, "[bundle] {}", error.what());
  }
  return parse_bundle(std::move(bytes), file.string());
}

const Shelf& Shelf::of(const Settings& under) {
  static constinit std::atomic<const Shelf*> all = nullptr;
  for (const Shelf* shelf = all; shelf; shelf = shelf->next_) {
    if (&shelf->settings_ == &under) return *shelf;
  }
  auto* made = new Shelf(under);
  return push(all, *made, made->next_);
}

Shelf::Shelf(const Settings& under) : settings_(under) {
  for (const fs::path& file : under.bundles) {
    const Bundle& bundle = bundle_in(file);
    for (const BundledKernel& kernel : bundle.kernels) {
      kernels_[kernel.key].push_back({&kernel, &file});
      if (std::ranges::count(targets_, kernel.target) == 0) targets_.push_back(kernel.target);
    }
    for (const BundledPlan& plan : bundle.plans) {
      auto& plans = plans_[plan.calls];
      const auto untuned = std::ranges::find(plans, false, &BundledPlan::is_tuned);
      plans.insert(plan.is_tuned ? untuned : plans.end(), &plan);
    }
  }
}

const Shelf::Offer& Shelf::offer_for(const Target& target) const {
  for (const Offer* offer = offers_; offer; offer = offer->next) {
    if (offer->target == target) return *offer;
  }
  const Toolchain toolchain(target);
  Offer offer{.target = target, .can_compile = toolchain.obstacle().empty()};
  for (const std::string& name : targets_) {
    if (!toolchain.runs(toolchain.name(), name)) continue;
    Target alike = target;
    if (name != toolchain.name() && !toolchain.is_borrowed()) {
      alike.arch = lasting(name.substr(name.find(':') + 1));
      alike.capabilities = usable_types(*target.vendor, alike.arch, target.capabilities);
    }
    const auto lesser = std::ranges::find_if(offer.sources, [&](const Offer::Source& other) {
      return toolchain.runs(name, other.name);
    });
    offer.sources.insert(lesser, {name, alike});
  }
  auto* made = new Offer(std::move(offer));
  return push(offers_, *made, made->next);
}

const Shelf::Item* Shelf::find(const KernelIdentity& identity, const Target& target) const {
  const auto found = kernels_.find(identity.key);
  if (found == kernels_.end()) return nullptr;
  for (const Offer::Source& source : offer_for(target).sources) {
    const Item* best = nullptr;
    for (const Item& item : found->second) {
      const BundledKernel& kernel = *item.kernel;
      if (kernel.target != source.name || !identity.keeps(kernel.relies_on)) continue;
      if (!fits(kernel.description, target)) continue;
      if (!best || count_of(kernel.relies_on) > count_of(best->kernel->relies_on)) best = &item;
    }
    if (best) return best;
  }
  return nullptr;
}

std::span<const BundledPlan* const> Shelf::plans_for(std::string_view calls) const {
  const auto found = plans_.find(calls);
  if (found == plans_.end()) return {};
  return found->second;
}

void load_bundle(std::string_view file) {
  const fs::path path = anchored(file);
  bundle_in(path);
  change_settings([&](Settings& next) {
    if (std::ranges::count(next.bundles, path) == 0) next.bundles.push_back(path);
  });
}

}  // namespace gems
