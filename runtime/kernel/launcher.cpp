#include "runtime/kernel/launcher.h"

#include <unordered_map>

#include "runtime/core/error.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/settings.h"
#include "runtime/core/stats.h"
#include "runtime/kernel/kernel_cache.h"
#include "runtime/kernel/language/trace.h"

namespace gems::tl {
namespace {

using Key = decltype(detail::Binding::key);

struct KeyHash {
  // Each word has its own multiplier, so that the products do not wait for one another.
  std::size_t operator()(const Key& key) const {
    std::uint64_t sum = 0;
    std::uint64_t multiplier = 0x9e3779b97f4a7c15;
    for (const std::uint64_t word : key) sum += word * (multiplier += 0xd1b54a32d192ed04);
    return sum ^ (sum >> 32);
  }
};

/// One thread's way from a specialisation to its kernel. It does not keep kernels loaded.
using Shortcuts = std::unordered_map<Key, std::weak_ptr<const LoadedKernel>, KeyHash>;

/// Adds what else the traced text and its code depend on.
void complete_key(Key& key, const detail::Definition& kernel, const Target& target) {
  const auto [fp64, bf16, int64] = target.capabilities;
  const int flags = (fp64 ? 1 : 0) | (bf16 ? 2 : 0) | (int64 ? 4 : 0) |
                    (kernel.overlap == Overlap::lanewise ? 8 : 0);
  key.push_back(reinterpret_cast<std::uintptr_t>(kernel.body));
  key.push_back(reinterpret_cast<std::uintptr_t>(target.vendor));
  key.push_back(reinterpret_cast<std::uintptr_t>(target.arch.data()));
  key.push_back(static_cast<std::uint64_t>(target.index) << 4 | flags);
}

[[gnu::noinline]] std::shared_ptr<const LoadedKernel> trace_and_load(
    const detail::Definition& kernel, const detail::Binding& binding, const Target& target) {
  auto loaded = load_kernel(Trace::record(kernel, binding, target.capabilities), target);
  auto& shortcuts = per_thread<Shortcuts>();
  if (shortcuts.size() >= 2 * settings().max_loaded_kernels) shortcuts.clear();
  shortcuts[binding.key] = loaded;
  return loaded;
}

Device device_of(const detail::Definition& kernel, const detail::Binding& binding) {
  if (binding.mixes_devices) {
    fail(ErrorCode::invalid_argument, "[{}] The tensors are on different devices.", kernel.name);
  }
  return binding.device ? *binding.device : default_device();
}

}  // namespace

void Launcher::submit(const detail::Definition& kernel, const Grid& grid,
                      detail::Binding& binding) const {
  if (binding.needs_int64 && !target_.capabilities.int64) {
    fail(ErrorCode::invalid_argument, "[{}] An index does not fit 32 bits, and {} has no int64.",
         kernel.name, target_.device_id());
  }
  if (traces_) {
    traces_->push_back(Trace::record(kernel, binding, target_.capabilities));
    return;
  }
  complete_key(binding.key, kernel, target_);
  const auto& shortcuts = per_thread<Shortcuts>();
  const auto shortcut = shortcuts.find(binding.key);
  auto loaded = shortcut == shortcuts.end() ? nullptr : shortcut->second.lock();
  if (loaded) {
    counters.memory_cache_hits.fetch_add(1, std::memory_order_relaxed);
  } else {
    loaded = trace_and_load(kernel, binding, target_);
  }
  loaded->launch(grid, binding.values.data());
}

void detail::launch(const Definition& kernel, const Grid& grid, Binding& binding) {
  if (binding.lacks_memory) {
    fail(ErrorCode::invalid_argument, "[{}] A tensor is a placeholder, and has no elements.",
         kernel.name);
  }
  const Device device = device_of(kernel, binding);
  Launcher(Target::of(device), device).submit(kernel, grid, binding);
}

std::string detail::trace(const Definition& kernel, const Binding& binding) {
  return Trace::record(kernel, binding, device_of(kernel, binding).capabilities());
}

}  // namespace gems::tl
