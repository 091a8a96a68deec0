// From TTIR to a kernel that can run: the memory cache, the bundles, the disk cache, the compiler.
#pragma once

#include <memory>
#include <string_view>

#include "runtime/kernel/kernel_text.h"
#include "runtime/kernel/loaded_kernel.h"

namespace gems {

/// Threads that miss the same kernel wait for one compile. Throws as `Toolchain::compile`
/// does. The target must be present.
std::shared_ptr<const LoadedKernel> load_kernel(const KernelText& text, bool check_bounds,
                                                const Target& target);

/// From the disk cache or the compiler, with no device.
StoredKernel obtain_binary(const KernelSource& source, const Target& target);

/// Whether `load_kernel` would throw `NoKernel` for no kernel at all.
bool can_obtain_any(const Target& target);

/// Throws `NoKernel` if `load_kernel` would, under the options in force. Gives the bundle that has
/// the kernel, or null.
const std::filesystem::path* check_obtainable(const KernelText& text, const Target& target);

/// Empties the memory cache.
void forget_kernels();

}  // namespace gems
