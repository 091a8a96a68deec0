// Each device keeps the memory of tensors that have gone, for the next ones of about their size.
#pragma once

#include <cstdint>

#include "gems/device.h"

namespace gems {

/// Of the memory that Gems has taken for tensors. Sizes count as they were rounded up.
struct MemoryStats {
  std::uint64_t bytes_in_use = 0;
  std::uint64_t peak_bytes_in_use = 0;
  std::uint64_t bytes_cached = 0;
  std::uint64_t allocations = 0;
  std::uint64_t cache_hits = 0;  ///< The allocations that the cache served.
  std::uint64_t retries = 0;     ///< Those that first found the device full.
};

GEMS_API MemoryStats memory_stats(Device device = default_device());

/// Gives the cached memory back to the driver.
GEMS_API void empty_cache(Device device = default_device());

}  // namespace gems
