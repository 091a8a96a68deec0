// Compiled kernels on disk, shared by any number of processes without a lock. An entry appears by
// an atomic rename and is never changed, so removing one harms no process that has it loaded.
// No failure here is an error: a kernel that cannot be stored runs from memory.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "runtime/kernel/protocol.h"

namespace gems {

struct StoredKernel {
  KernelBinary binary;
  std::filesystem::path file;  ///< It starts with the code. Empty if the kernel is not on disk.
};

/// An entry that is damaged, or that another user could have written, is a miss.
std::optional<StoredKernel> read_cached(const std::string& key);

/// Stores a kernel, and removes the least recently used ones if the cache is then too large.
/// Returns the file, or an empty path.
std::filesystem::path write_cached(const std::string& key, const KernelBinary& binary);

/// A folder for files that users may want to look at. Empty if the cache is not usable.
std::filesystem::path cache_folder();

}  // namespace gems
