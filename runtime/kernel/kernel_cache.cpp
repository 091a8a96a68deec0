#include "runtime/kernel/kernel_cache.h"

#include <deque>
#include <future>
#include <unordered_map>

#include "runtime/core/error.h"
#include "runtime/core/fork.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/log.h"
#include "runtime/core/settings.h"
#include "runtime/core/stats.h"
#include "runtime/device/capture.h"
#include "runtime/device/driver.h"
#include "runtime/kernel/bundle/shelf.h"
#include "runtime/kernel/toolchain.h"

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
        count_memory_cache_hit();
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
        entry->second->is_evicted = true;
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

/// A clause; empty unless the vendor has a driver that takes no kernels.
std::string why_no_launches(const Target& target) {
  const gems_driver* driver = Driver::table_for(*target.vendor);
  if (!driver || driver->launch) return {};
  return fmt::format("the driver of {} runs no kernels", target.vendor->name);
}

std::string id_on_device(const std::string& key, const Target& target) {
  return fmt::format("{} {}:{}", key, target.vendor->name, target.index);
}

/// Only the compiler can write a dump.
bool must_compile(const Toolchain& toolchain) {
  return !settings().dump_dir.empty() && toolchain.obstacle().empty();
}

/// The bundles hold no kernel that checks bounds.
const Shelf* shelf_for(bool check_bounds) { return check_bounds ? nullptr : Shelf::current(); }

NoKernel missing(const Shelf* shelf, const Toolchain& toolchain, const Target& target) {
  if (!shelf) return NoKernel(toolchain.obstacle());
  std::string absent = "neither cached nor in a bundle for " + toolchain.name();
  if (shelf->offer_for(target).sources.empty() && !shelf->targets().empty()) {
    absent += fmt::format(" (the bundles are for {})", fmt::join(shelf->targets(), ", "));
  }
  return NoKernel(toolchain.obstacle(), absent);
}

std::optional<StoredKernel> from_bundle(const Shelf& shelf, const KernelText& text,
                                        const Target& target) {
  const KernelIdentity identity(text);
  const Shelf::Item* item = shelf.find(identity, target);
  if (!item) return std::nullopt;
  StoredKernel stored{.binary = item->kernel->description};
  stored.binary.code = item->kernel->code;
  // A promise is checked also where this code does not rely on it.
  auto& parameters = stored.binary.parameters;
  for (std::size_t i = 0; i < std::min(identity.promises.size(), parameters.size()); ++i) {
    parameters[i].divisibility = std::max(parameters[i].divisibility, identity.promises[i]);
  }
  ++counters.bundle_hits;
  log(LogLevel::info, fmt::format("[bundle] {} for {} is from '{}'.", identity.key,
                                  item->kernel->target, item->file->string()));
  return stored;
}

std::optional<StoredKernel> from_disk(const std::string& key) {
  auto cached = read_cached(key);
  if (cached) ++counters.disk_cache_hits;
  return cached;
}

StoredKernel from_compiler(const KernelSource& source, const Toolchain& toolchain,
                           const std::string& key) {
  StoredKernel compiled{.binary = toolchain.compile(source, key)};
  compiled.file = write_cached(key, compiled.binary);
  return compiled;
}

StoredKernel obtain(const KernelText& text, bool check_bounds, const Toolchain& toolchain,
                    const std::string& key, const Target& target) {
  if (!must_compile(toolchain)) {
    const Shelf* shelf = shelf_for(check_bounds);
    if (auto bundled = shelf ? from_bundle(*shelf, text, target) : std::nullopt) {
      return std::move(*bundled);
    }
    if (auto cached = from_disk(key)) return std::move(*cached);
    if (!toolchain.obstacle().empty()) throw missing(shelf, toolchain, target);
  }
  return from_compiler({text.ttir, check_bounds}, toolchain, key);
}

}  // namespace

Handle load_kernel(const KernelText& text, bool check_bounds, const Target& target) {
  const Toolchain toolchain(target);
  if (const std::string why = why_no_launches(target); !why.empty()) throw NoKernel(why);
  if (check_bounds && !toolchain.can_check_bounds()) {
    warn_once("bounds " + target.vendor->name,
              fmt::format("[compile] The plug-in of {} brings its own compiler, so the bounds of "
                          "its kernels are not checked. Run them on the CPU for that.",
                          target.vendor->name));
  }
  const std::string key = toolchain.key({text.ttir, check_bounds});
  Handle kernel = immortal<MemoryCache>().find_or_make(id_on_device(key, target), [&] {
    const StoredKernel stored = obtain(text, check_bounds, toolchain, key, target);
    check_types(stored.binary, target);
    return std::make_shared<const LoadedKernel>(stored, *target.device);
  });
  check_types(*kernel, target);  // It may have been loaded under other settings.
  catch_up_if_due(*target.device);
  return kernel;
}

StoredKernel obtain_binary(const KernelSource& source, const Target& target) {
  const Toolchain toolchain(target);
  const std::string key = toolchain.key(source);
  auto cached = must_compile(toolchain) ? std::nullopt : from_disk(key);
  StoredKernel stored = cached ? std::move(*cached) : from_compiler(source, toolchain, key);
  check_types(stored.binary, target);
  return stored;
}

bool can_obtain_any(const Target& target) {
  return why_no_launches(target).empty() && Toolchain(target).obstacle().empty();
}

const std::filesystem::path* check_obtainable(const KernelText& text, const Target& target) {
  if (const std::string why = why_no_launches(target); !why.empty()) throw NoKernel(why);
  const Shelf* shelf = shelf_for(settings().check_bounds);
  if (const auto* item = shelf ? shelf->find(KernelIdentity(text), target) : nullptr) {
    return item->file;
  }
  const Toolchain toolchain(target);
  if (toolchain.obstacle().empty()) return nullptr;
  const std::string key = toolchain.key({text.ttir, settings().check_bounds});
  if (immortal<MemoryCache>().contains(id_on_device(key, target)) || read_cached(key))
    return nullptr;
  throw missing(shelf, toolchain, target);
}

void forget_kernels() { immortal<MemoryCache>().clear(); }

}  // namespace gems
