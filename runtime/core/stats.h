#pragma once

#include <array>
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
  Counter bundle_hits = 0;
  Counter kernels_evicted = 0;
  Counter compile_nanoseconds = 0;
};

inline constinit Counters counters;

/// Counts what happens on every call, with no locked instruction. One thread at a time may use it.
class Tally {
 public:
  Tally();
  Tally(const Tally&) = delete;
  ~Tally();

  void count(Route route) const { step(sheet_->routes[static_cast<std::size_t>(route)]); }
  void count_memory_cache_hit() const { step(sheet_->memory_cache_hits); }

  /// Adds all that every one has counted.
  static void sum_into(Stats& stats);

 private:
  /// It is never freed, but passes to another tally when its own has ended.
  struct alignas(64) Sheet {
    std::array<Counters::Counter, Stats().routes.size()> routes{};
    Counters::Counter memory_cache_hits = 0;
    std::atomic<bool> is_taken = true;
    Sheet* next = nullptr;
  };

  static void step(Counters::Counter& counter) {
    counter.store(counter.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }

  static constinit inline std::atomic<Sheet*> sheets = nullptr;
  /// How many are not taken, so that making many tallies needs no search for each.
  static constinit inline std::atomic<int> spare_count = 0;
  Sheet* sheet_;
};

// On this thread's own tally.
void count(Route route);
void count_memory_cache_hit();

}  // namespace gems
