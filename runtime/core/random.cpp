// SplitMix64, from Steele, Lea and Flood, "Fast splittable pseudorandom number generators" (2014).

#include "runtime/core/random.h"

#include <atomic>

namespace gems {
namespace {

constinit std::atomic<std::uint64_t> state = 0;

}  // namespace

void manual_seed(std::uint64_t seed) { state = seed; }

std::int64_t next_seed() {
  std::uint64_t bits = state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return static_cast<std::int64_t>(bits ^ bits >> 31);
}

}  // namespace gems
