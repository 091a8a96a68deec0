// From TTIR to a kernel that can run: the memory cache, then the disk cache, then the compiler.
#pragma once

#include <atomic>
#include <memory>
#include <string_view>

#include "runtime/device/target.h"
#include "runtime/kernel/disk_cache.h"

namespace gems {

/// Whoever launches a kernel holds a reference to it, so eviction never unloads running code.
struct LoadedKernel {
  std::string name;
  std::vector<KernelParameter> parameters;
  std::unique_ptr<Executable> executable;
  /// Set by each launch, and cleared by the search for a kernel to evict.
  mutable std::atomic<bool> recently_used = true;

  /// Checks the grid, and does nothing if it is empty.
  void launch(const Grid& grid, const std::uint64_t* arguments) const;
};

/// Threads that miss the same kernel wait for one compile. Throws as `run_compiler` does.
std::shared_ptr<const LoadedKernel> load_kernel(std::string_view ttir, const Target& target);

/// From the disk cache or the compiler, with no device.
StoredKernel obtain_binary(std::string_view ttir, const Target& target);

/// Throws `NoKernel` if `load_kernel` would.
void check_obtainable(std::string_view ttir, const Target& target);

/// Empties the memory cache.
void forget_kernels();

}  // namespace gems
