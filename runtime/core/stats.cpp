#include "runtime/core/stats.h"

#include <algorithm>

namespace gems {

std::string_view to_string(Route route) {
  constexpr std::array kNames{"arch",     "vendor", "key",       "generic",
                              "emulated", "host",   "reference", "none"};
  return kNames.at(static_cast<std::size_t>(route));
}

Stats stats() {
  Stats now{.kernels_compiled = counters.kernels_compiled,
            .compiler_starts = counters.compiler_starts,
            .memory_cache_hits = counters.memory_cache_hits,
            .disk_cache_hits = counters.disk_cache_hits,
            .kernels_evicted = counters.kernels_evicted,
            .compile_seconds = 1e-9 * static_cast<double>(counters.compile_nanoseconds)};
  std::ranges::copy(counters.routes, now.routes.begin());
  return now;
}

}  // namespace gems
