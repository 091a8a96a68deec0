#include "ops/common/philox.h"

#include "gems/tl/random.h"
#include "runtime/core/random.h"

namespace gems::ops {
namespace {

/// The greatest f32 that keeps 31 bits below 1.
constexpr float kPerUnit = 0x1.fffffep-32F;

}  // namespace

RandomStream::RandomStream(const Call& call)
    : seed_(call.optional_number(call.arguments.size() - 2).value_or(0).to_int()),
      offset_(call.integer(call.arguments.size() - 1)) {}

void RandomStream::settle(KeptCall& call, bool is_explained) {
  const std::size_t seed = call.arguments.size() - 2;
  if (call.arguments[seed].is_none() && !is_explained) call.set(seed, next_seed());
}

std::array<std::int32_t, 4> RandomStream::halves() const {
  const auto half = [](std::uint64_t bits) { return static_cast<std::int32_t>(bits); };
  return {half(seed_), half(seed_ >> 32), half(offset_), half(offset_ >> 32)};
}

Inputs RandomStream::after(Inputs own, const Tensor& positions) const {
  own.push_back(Input::index(positions));
  for (const std::int32_t half : halves()) own.push_back({half, DType::i32});
  return own;
}

std::array<std::uint32_t, 4> RandomStream::words(std::int64_t position) const {
  const auto low = [](std::uint64_t bits) { return static_cast<std::uint32_t>(bits); };
  const std::uint64_t counter = offset_ + position;
  std::array<std::uint32_t, 4> x{low(counter), low(counter >> 32)};
  for (std::uint64_t round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * x[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * x[2];
    x = {low(second >> 32) ^ x[1] ^ low(seed_ + round * 0x9E3779B9), low(second),
         low(first >> 32) ^ x[3] ^ low((seed_ >> 32) + round * 0xBB67AE85), low(first)};
  }
  return x;
}

double RandomStream::uniform(std::int64_t position, DType type, std::size_t word) const {
  const std::array<std::uint32_t, 4> x = words(position);
  const std::uint32_t folded = x[word] > INT32_MAX ? ~x[word] : x[word];
  if (type != DType::f64) return static_cast<float>(folded) * kPerUnit;
  return static_cast<double>(std::uint64_t{folded} << 22 | x[word + 2] >> 10) * 0x1p-53;
}

Words words_at(const tl::Value& position, std::span<const tl::Value> halves) {
  const tl::Value start = halves[2].to(tl::u32);
  const tl::Value low = start + position.to(tl::u32);
  tl::Value high = halves[3].to(tl::u32) + (low < start);
  if (position.type() == tl::i64) high += (position >> 32).to(tl::u32);
  const tl::Value zero = tl::full({}, 0, tl::u32);
  return tl::philox({halves[0], halves[1]}, {low, high, zero, zero});
}

Words words_of(const tl::Values& x) { return words_at(x[x.size() - 5], std::span(x).last(4)); }

tl::Value uniform_from(const Words& words, DType type, std::size_t word) {
  const tl::Value bits = words[word].bitcast(tl::i32);
  const tl::Value folded = (bits ^ (bits >> 31)).to(type);
  if (type != DType::f64) return folded * kPerUnit;
  return folded * 0x1p-31 + (words[word + 2] >> 10).to(type) * 0x1p-53;
}

}  // namespace gems::ops
