#include "runtime/kernel/kernel_cache.h"

#include <deque>
#include <future>
#include <unordered_map>

#include "runtime/core/error.h"
#include "runtime/core/fork.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/settings.h"
#include "runtime/core/stats.h"
#include "runtime/kernel/compiler_client.h"
#include "runtime/kernel/digest.h"

namespace gems {
namespace {

using Handle = std::shared_ptr<const LoadedKernel>;

/// The loaded kernels. Each takes several mappings, of which a process has only so many.
class MemoryCache {
 public:
  bool contains(const std::string& id) {
    const std::scoped_lock lock(mutex_);
    return loaded_.contains(id);
  }

  Handle find_or_make(const std::string& id, const std::function<Handle()>& make) {
    std::promise<Handle> promise;
    {
      std::unique_lock lock(mutex_);
      if (const auto found = loaded_.find(id); found != loaded_.end()) {
        ++counters.memory_cache_hits;
        return found->second;
      }
      const auto [making, is_new] =
          making_.try_emplace(in_this_process(id), promise.get_future().share());
      if (!is_new) {
        const auto future = making->second;
        lock.unlock();
        return future.get();
      }
    }
    try {
      const Handle kernel = make();
      finish(id, kernel);
      promise.set_value(kernel);
      return kernel;
    } catch (...) {
      finish(id, nullptr);
      promise.set_exception(std::current_exception());
      throw;
    }
  }

  void clear() {
    std::vector<Handle> evicted;
    const std::scoped_lock lock(mutex_);
    evict_down_to(0, evicted);
  }

 private:
  // A forked child must not wait for what its parent's threads were making.
  static std::string in_this_process(const std::string& id) {
    return fmt::format("{} {}", id, fork_generation());
  }

  void finish(const std::string& id, const Handle& kernel) {
    const std::size_t limit = settings().max_loaded_kernels;
    std::vector<Handle> evicted;  // Unloaded once the lock is released.
    const std::scoped_lock lock(mutex_);
    making_.erase(in_this_process(id));
    if (!kernel) return;
    evict_down_to(limit - 1, evicted);
    loaded_.emplace(id, kernel);
    queue_.push_back(id);
  }

  // Oldest first, but a kernel that was launched since its last turn gets one more.
  void evict_down_to(std::size_t count, std::vector<Handle>& evicted) {
    for (std::size_t spared = 0; queue_.size() > count; queue_.pop_front()) {
      const auto entry = loaded_.find(queue_.front());
      if (entry->second->recently_used.exchange(false) && spared++ < queue_.size()) {
        queue_.push_back(entry->first);
      } else {
        evicted.push_back(std::move(entry->second));
        loaded_.erase(entry);
        ++counters.kernels_evicted;
      }
    }
  }

  ForkSafeMutex mutex_;
  std::unordered_map<std::string, Handle> loaded_;
  std::deque<std::string> queue_;
  std::unordered_map<std::string, std::shared_future<Handle>> making_;
};

std::string id_on_device(const std::string& key, const Target& target) {
  return fmt::format("{} {}:{}", key, target.vendor->name, target.index);
}

StoredKernel obtain(std::string_view ttir, const Target& target, const std::string& key) {
  // Only the compiler can write a dump.
  const bool must_compile = !settings().dump_dir.empty() && compiler_obstacle().empty();
  if (auto cached = must_compile ? std::nullopt : read_cached(key)) {
    ++counters.disk_cache_hits;
    return std::move(*cached);
  }
  StoredKernel compiled{.binary = run_compiler(ttir, target.name(), key)};
  compiled.file = write_cached(key, compiled.binary);
  return compiled;
}

}  // namespace

void LoadedKernel::launch(const Grid& grid, const std::uint64_t* arguments) const {
  std::int64_t programs = 0;
  if (static_cast<std::uint64_t>(grid.x | grid.y | grid.z) > INT32_MAX ||
      __builtin_mul_overflow(grid.x * grid.y, grid.z, &programs)) {
    fail(ErrorCode::invalid_argument,
         "[{}] The grid is {} x {} x {}. Each size must be from 0 to 2^31 - 1, and their product "
         "under 2^63.",
         name, grid.x, grid.y, grid.z);
  }
  if (!recently_used.load(std::memory_order_relaxed)) recently_used = true;
  if (programs > 0) executable->launch(grid, arguments);
}

Handle load_kernel(std::string_view ttir, const Target& target) {
  const std::string key = cache_key(ttir, target.name());
  return immortal<MemoryCache>().find_or_make(id_on_device(key, target), [&] {
    const auto [binary, file] = obtain(ttir, target, key);
    const KernelImage image{.symbol = entry_symbol(binary.name),
                            .code = binary.code,
                            .file = file,
                            .scratch_bytes = binary.scratch_bytes,
                            .cost = binary.cost};
    auto kernel = std::make_shared<LoadedKernel>();
    kernel->name = binary.name;
    kernel->parameters = binary.parameters;
    kernel->executable = target.driver->load(image, target.index);
    return kernel;
  });
}

StoredKernel obtain_binary(std::string_view ttir, const Target& target) {
  return obtain(ttir, target, cache_key(ttir, target.name()));
}

void check_obtainable(std::string_view ttir, const Target& target) {
  const std::string obstacle = compiler_obstacle();
  if (obstacle.empty()) return;
  if (target.driver) {
    const std::string key = cache_key(ttir, target.name());
    if (immortal<MemoryCache>().contains(id_on_device(key, target)) || read_cached(key)) return;
  }
  throw NoKernel(obstacle);
}

void forget_kernels() { immortal<MemoryCache>().clear(); }

}  // namespace gems
