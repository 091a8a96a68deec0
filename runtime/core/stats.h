#pragma once

#include <atomic>
#include <cstdint>

#include "gems/stats.h"

namespace gems {

/// The live form of those `Stats` that seldom change.
struct Counters {
  using Counter = std::atomic<std::uint64_t>;

  Counter kernels_compiled = 0;
  Counter compiler_starts = 0;
  Counter disk_cache_hits = 0;
  Counter kernels_evicted = 0;
  Counter compile_nanoseconds = 0;
};

inline constinit Counters counters;

// These happen on every call, so each thread counts for itself.
void count(Route route);
void count_memory_cache_hit();

}  // namespace gems
