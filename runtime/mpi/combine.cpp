// MPI's own reductions promise no order, have no 16-bit reals, and may drop a NaN.

#include "runtime/mpi/combine.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace gems::mpi {
namespace {

// Each format says how an element is stored, and the type in which it is worked on.

template <class T>
struct Plain {
  using Stored = T;
  static T load(T value) { return value; }
  static T store(T value) { return value; }
};

struct BFloat16 {
  using Stored = std::uint16_t;
  static float load(Stored bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
  static Stored store(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return std::isnan(value) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
};

struct Float16 {
  using Stored = std::uint16_t;
  static constexpr std::uint32_t kInfinity = 0x7c00;
  static constexpr std::uint32_t kLeastNormal = 0x400;
  static constexpr std::uint32_t kBiasGap = (127 - 15) << 23;  // In an f32's exponent field.

  static float load(Stored bits) {
    const std::uint32_t size = bits & 0x7fff;
    const std::uint32_t wide = (size << 13) + (size >= kInfinity ? 2 * kBiasGap : kBiasGap);
    const float value =
        size < kLeastNormal ? static_cast<float>(size) * 0x1p-24F : std::bit_cast<float>(wide);
    return size == bits ? value : -value;
  }

  static Stored store(float value) {
    if (std::isnan(value)) return 0x7e00;
    const std::uint32_t sign = std::signbit(value) ? 0x8000 : 0;
    const float size = std::fabs(value);
    if (size < 0x1p-14F) return sign | std::lrint(size * 0x1p24F);
    const std::uint32_t bits = std::bit_cast<std::uint32_t>(size) - kBiasGap;
    return sign | std::min((bits + 0xfff + (bits >> 13 & 1)) >> 13, kInfinity);
  }
};

struct Arrays {
  const void* from;
  std::size_t parts;
  std::size_t count;
  void* to;
};

template <class Format>
void fold_by(const Arrays& arrays, auto step) {
  constexpr std::size_t kBlock = 1024;
  const auto [from, parts, count, to] = arrays;
  std::array<decltype(Format::load({})), kBlock> totals;
  for (std::size_t begin = 0; begin < count; begin += kBlock) {
    const std::size_t length = std::min(kBlock, count - begin);
    const auto* in = static_cast<const Format::Stored*>(from) + begin;
    auto* out = static_cast<Format::Stored*>(to) + begin;
    for (std::size_t i = 0; i < length; ++i) totals[i] = Format::load(in[i]);
    for (std::size_t part = 1; part < parts; ++part) {
      in += count;
      for (std::size_t i = 0; i < length; ++i) totals[i] = step(totals[i], Format::load(in[i]));
    }
    for (std::size_t i = 0; i < length; ++i) out[i] = Format::store(totals[i]);
  }
}

template <class Format>
void fold(const Arrays& arrays, Reduction reduction) {
  using T = decltype(Format::load({}));
  using Wrapping = std::conditional_t<std::is_integral_v<T>, std::make_unsigned<decltype(+T())>,
                                      std::type_identity<T>>::type;
  const auto sum = [](T a, T b) -> T {
    return static_cast<Wrapping>(a) + static_cast<Wrapping>(b);
  };
  const auto prod = [](T a, T b) -> T {
    return static_cast<Wrapping>(a) * static_cast<Wrapping>(b);
  };
  const auto min = [](T a, T b) { return b < a || std::isnan(b) ? b : a; };
  const auto max = [](T a, T b) { return b > a || std::isnan(b) ? b : a; };
  switch (reduction) {
    case Reduction::sum: fold_by<Format>(arrays, sum); break;
    case Reduction::prod: fold_by<Format>(arrays, prod); break;
    case Reduction::min: fold_by<Format>(arrays, min); break;
    case Reduction::max: fold_by<Format>(arrays, max); break;
  }
}

}  // namespace

void combine(Reduction reduction, DType type, const void* from, std::size_t parts,
             std::size_t count, void* to) {
  const Arrays arrays{from, parts, count, to};
  const bool is_or = reduction == Reduction::sum || reduction == Reduction::max;
  switch (type) {
    case DType::boolean:
      fold<Plain<std::uint8_t>>(arrays, is_or ? Reduction::max : Reduction::min);
      break;
    case DType::u8: fold<Plain<std::uint8_t>>(arrays, reduction); break;
    case DType::i8: fold<Plain<std::int8_t>>(arrays, reduction); break;
    case DType::i16: fold<Plain<std::int16_t>>(arrays, reduction); break;
    case DType::i32: fold<Plain<std::int32_t>>(arrays, reduction); break;
    case DType::i64: fold<Plain<std::int64_t>>(arrays, reduction); break;
    case DType::f16: fold<Float16>(arrays, reduction); break;
    case DType::bf16: fold<BFloat16>(arrays, reduction); break;
    case DType::f32: fold<Plain<float>>(arrays, reduction); break;
    case DType::f64: fold<Plain<double>>(arrays, reduction); break;
  }
}

}  // namespace gems::mpi
