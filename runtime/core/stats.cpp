#include "runtime/core/stats.h"

#include <array>

#include "runtime/core/lifetime.h"

namespace gems {

Tally::Tally() {
  for (sheet_ = sheets; sheet_ != nullptr && spare_count > 0; sheet_ = sheet_->next) {
    if (sheet_->is_taken || sheet_->is_taken.exchange(true)) continue;
    --spare_count;
    return;
  }
  sheet_ = new Sheet();
  while (!sheets.compare_exchange_weak(sheet_->next, sheet_)) {
  }
}

Tally::~Tally() {
  ++spare_count;
  sheet_->is_taken = false;
}

void Tally::sum_into(Stats& stats) {
  for (const Sheet* sheet = sheets; sheet; sheet = sheet->next) {
    stats.memory_cache_hits += sheet->memory_cache_hits;
    for (std::size_t i = 0; i < stats.routes.size(); ++i) stats.routes[i] += sheet->routes[i];
  }
}

void count(Route route) { per_thread<Tally>().count(route); }

void count_memory_cache_hit() { per_thread<Tally>().count_memory_cache_hit(); }

std::string_view to_string(Route route) {
  constexpr std::array kNames{"arch",     "vendor", "key",       "generic",
                              "emulated", "host",   "reference", "none"};
  return kNames.at(static_cast<std::size_t>(route));
}

Stats stats() {
  Stats now{.kernels_compiled = counters.kernels_compiled,
            .compiler_starts = counters.compiler_starts,
            .disk_cache_hits = counters.disk_cache_hits,
            .bundle_hits = counters.bundle_hits,
            .kernels_evicted = counters.kernels_evicted,
            .compile_seconds = 1e-9 * static_cast<double>(counters.compile_nanoseconds)};
  Tally::sum_into(now);
  return now;
}

}  // namespace gems
