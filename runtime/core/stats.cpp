#include "runtime/core/stats.h"

#include <array>

#include "runtime/core/lifetime.h"

namespace gems {
namespace {

/// One thread's counts. It is never freed, but passes to another thread when its own has ended.
struct alignas(64) Tally {
  std::array<Counters::Counter, Stats().routes.size()> routes{};
  Counters::Counter memory_cache_hits = 0;
  std::atomic<bool> is_taken = true;
  Tally* next = nullptr;
};

constinit std::atomic<Tally*> tallies = nullptr;

struct OwnTally {
  OwnTally() {
    for (tally = tallies; tally; tally = tally->next) {
      if (!tally->is_taken.exchange(true)) return;
    }
    tally = new Tally();
    while (!tallies.compare_exchange_weak(tally->next, tally)) {
    }
  }
  OwnTally(const OwnTally&) = delete;
  ~OwnTally() { tally->is_taken = false; }

  Tally* tally;
};

/// Only its own thread writes, so this needs no locked instruction.
void step(Counters::Counter& counter) {
  counter.store(counter.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

}  // namespace

void count(Route route) {
  step(per_thread<OwnTally>().tally->routes[static_cast<std::size_t>(route)]);
}

void count_memory_cache_hit() { step(per_thread<OwnTally>().tally->memory_cache_hits); }

std::string_view to_string(Route route) {
  constexpr std::array kNames{"arch",     "vendor", "key",       "generic",
                              "emulated", "host",   "reference", "none"};
  return kNames.at(static_cast<std::size_t>(route));
}

Stats stats() {
  Stats now{.kernels_compiled = counters.kernels_compiled,
            .compiler_starts = counters.compiler_starts,
            .disk_cache_hits = counters.disk_cache_hits,
            .kernels_evicted = counters.kernels_evicted,
            .compile_seconds = 1e-9 * static_cast<double>(counters.compile_nanoseconds)};
  for (const Tally* tally = tallies; tally; tally = tally->next) {
    now.memory_cache_hits += tally->memory_cache_hits;
    for (std::size_t i = 0; i < now.routes.size(); ++i) now.routes[i] += tally->routes[i];
  }
  return now;
}

}  // namespace gems
