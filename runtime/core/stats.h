#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "gems/stats.h"

namespace gems {

/// The live form of `Stats`.
struct Counters {
  using Counter = std::atomic<std::uint64_t>;

  std::array<Counter, Stats().routes.size()> routes{};
  Counter kernels_compiled = 0;
  Counter compiler_starts = 0;
  Counter memory_cache_hits = 0;
  Counter disk_cache_hits = 0;
  Counter kernels_evicted = 0;
  Counter compile_nanoseconds = 0;
};

inline constinit Counters counters;

}  // namespace gems
