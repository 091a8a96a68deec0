#include "runtime/kernel/launcher.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <unordered_map>

#include "runtime/core/error.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/settings.h"
#include "runtime/core/stats.h"
#include "runtime/kernel/kernel_cache.h"
#include "runtime/kernel/language/trace.h"

namespace gems::tl {
namespace {

std::string_view key_of(const detail::Binding& binding) {
  return {reinterpret_cast<const char*>(binding.key.data()), binding.key.size()};
}

struct KeyHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view key) const { return XXH3_64bits(key.data(), key.size()); }
};

/// One thread's way from a specialisation to its kernel. It does not keep kernels loaded.
using Shortcuts =
    std::unordered_map<std::string, std::weak_ptr<const LoadedKernel>, KeyHash, std::equal_to<>>;

/// Adds what else the traced text and its code depend on.
void complete_key(detail::Binding& binding, const detail::Definition& kernel,
                  const Target& target) {
  struct Rest {
    void (*body)();
    const VendorRecord* vendor;
    const void* arch;  // A driver's names for its archs last for good.
    int device;
    Capabilities capabilities;
    bool lanewise;
  };
  binding.add_constant(Rest{kernel.body, target.vendor, target.arch.begin(), target.index,
                            target.capabilities, kernel.overlap == Overlap::lanewise});
}

[[gnu::noinline]] std::shared_ptr<const LoadedKernel> trace_and_load(
    const detail::Definition& kernel, const detail::Binding& binding, const Target& target) {
  auto loaded = load_kernel(Trace::record(kernel, binding, target.capabilities), target);
  auto& shortcuts = per_thread<Shortcuts>();
  if (shortcuts.size() >= 2 * settings().max_loaded_kernels) shortcuts.clear();
  shortcuts[std::string(key_of(binding))] = loaded;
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
  complete_key(binding, kernel, target_);
  const auto& shortcuts = per_thread<Shortcuts>();
  const auto shortcut = shortcuts.find(key_of(binding));
  auto loaded = shortcut == shortcuts.end() ? nullptr : shortcut->second.lock();
  if (loaded) {
    counters.memory_cache_hits.fetch_add(1, std::memory_order_relaxed);
  } else {
    loaded = trace_and_load(kernel, binding, target_);
  }
  loaded->launch(grid, binding.values.data());
  if (record_) {
    ++record_->launches;
    record_->kernel = loaded;
    record_->grid = grid;
    record_->values = binding.values;
  }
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
