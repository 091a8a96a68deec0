// What the machine can do at best. bench/python/limits.py loads this.

#include <immintrin.h>

#include <array>
#include <cstdint>

namespace {

/// Without a place to go, a loop's result would not be computed.
template <class T>
[[gnu::always_inline]] inline void keep(const T& value) {
  asm volatile("" : : "m"(value));
}

using Vector256 [[gnu::vector_size(32)]] = float;
using Vector512 [[gnu::vector_size(64)]] = float;

template <class Vector>
[[gnu::always_inline]] inline void multiply_and_add(std::int64_t operations) {
  constexpr int kLanes = sizeof(Vector) / sizeof(float);
  constexpr int kChains = 12;
  Vector half = Vector{} + 0.5F;
  asm volatile("" : "+m"(half));
  std::array<Vector, kChains> chains;
  float start = 0;
  for (Vector& chain : chains) chain = half + ++start;
  for (; operations > 0; operations -= std::int64_t{2} * kLanes * kChains) {
#pragma GCC unroll 12
    for (Vector& chain : chains) chain = chain * half + half;
  }
  Vector total{};
#pragma GCC unroll 12
  for (const Vector& chain : chains) total += chain;
  keep(total);
}

[[gnu::target("avx512f")]] void compute_in_512_bits(std::int64_t n) {
  multiply_and_add<Vector512>(n);
}
[[gnu::target("avx2,fma")]] void compute_in_256_bits(std::int64_t n) {
  multiply_and_add<Vector256>(n);
}

enum class Writing : std::uint8_t { none, cached, past_caches };

template <int kInputs, Writing kWriting>
[[gnu::target("avx2")]] void move(const __m256i* const* inputs, __m256i* out, std::int64_t stretch,
                                  int streams) {
  constexpr int kAhead = 64;
  const __m256i* x = inputs[0];
  const __m256i* y = inputs[kInputs - 1];
#pragma omp parallel firstprivate(x, y, out, stretch, streams)
  {
    __m256i total = _mm256_setzero_si256();
#pragma omp for schedule(static)
    for (std::int64_t first = 0; first < stretch; first += 2) {
      for (std::int64_t at = first; at < stretch * streams; at += stretch) {
        __builtin_prefetch(x + at + kAhead);
        if constexpr (kInputs == 2) __builtin_prefetch(y + at + kAhead);
#pragma GCC unroll 2
        for (int i = 0; i < 2; ++i) {
          total ^= kInputs == 2 ? x[at + i] & y[at + i] : x[at + i];
          if constexpr (kWriting == Writing::past_caches) _mm256_stream_si256(out + at + i, total);
          if constexpr (kWriting == Writing::cached) out[at + i] = total;
        }
      }
    }
    keep(__m256i(total));
    _mm_sfence();
  }
}

template <int kInputs>
constexpr std::array kMoves{move<kInputs, Writing::none>, move<kInputs, Writing::cached>,
                            move<kInputs, Writing::past_caches>};

}  // namespace

/// Reads `bytes` of one input or of two, and writes as many to `out`, unless that is null. It goes
/// through `streams` stretches at once, since one alone may not keep enough requests in flight.
extern "C" [[gnu::visibility("default")]] void move_bytes(const __m256i* const* inputs, int count,
                                                          __m256i* out, std::int64_t bytes,
                                                          int streams, bool past_caches) {
  const auto& moves = count == 1 ? kMoves<1> : kMoves<2>;
  moves.at(out == nullptr ? 0 : 1 + (past_caches ? 1 : 0))(inputs, out, bytes / 64 / streams * 2,
                                                           streams);
}

/// Does so many operations on f32, half of them products and half sums, and touches no memory.
extern "C" [[gnu::visibility("default")]] void compute(std::int64_t operations, int threads,
                                                       bool in_512_bits) {
#pragma omp parallel num_threads(threads)
  (in_512_bits ? compute_in_512_bits : compute_in_256_bits)(operations / threads);
}
