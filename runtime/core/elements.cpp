#include "runtime/core/elements.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

namespace gems {
namespace {

template <class T>
T read(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
void write(void* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

/// A 16-bit binary floating-point format.
struct HalfFormat {
  int fraction_bits;
  int min_exponent;  // Of normal numbers.

  int infinity() const { return 0x7fff >> fraction_bits << fraction_bits; }

  double decode(std::uint16_t bits) const {
    const int magnitude = bits & 0x7fff;
    const int binade = std::max((magnitude >> fraction_bits) - 1, 0);
    const int units = magnitude - (binade << fraction_bits);
    double value = std::ldexp(units, binade + min_exponent - fraction_bits);
    if (magnitude == infinity()) value = std::numeric_limits<double>::infinity();
    if (magnitude > infinity()) value = std::numeric_limits<double>::quiet_NaN();
    return (bits & 0x8000) != 0 ? -value : value;
  }

  // long double holds every i64 and every double, so the value is rounded only once.
  std::uint16_t encode(long double value) const {
    const int sign = std::signbit(value) ? 0x8000 : 0;
    if (std::isnan(value)) return sign | infinity() | (1 << (fraction_bits - 1));
    if (std::isinf(value)) return sign | infinity();
    const int exponent = value == 0 ? min_exponent : std::max(std::ilogb(value), min_exponent);
    const auto units = std::lrint(std::ldexp(std::fabs(value), fraction_bits - exponent));
    const int magnitude = ((exponent - min_exponent) << fraction_bits) + static_cast<int>(units);
    return sign | std::min(magnitude, infinity());
  }
};

constexpr HalfFormat kF16{.fraction_bits = 10, .min_exponent = -14};
constexpr HalfFormat kBF16{.fraction_bits = 7, .min_exponent = -126};

template <class T>
T as_real(Scalar value) {
  return value.dtype() == DType::f64 ? static_cast<T>(value.to_double())
                                     : static_cast<T>(value.to_int());
}

}  // namespace

Scalar read_element(const void* address, DType type) {
  switch (type) {
    case DType::boolean: return read<std::uint8_t>(address) != 0;
    case DType::u8: return read<std::uint8_t>(address);
    case DType::i8: return read<std::int8_t>(address);
    case DType::i16: return read<std::int16_t>(address);
    case DType::i32: return read<std::int32_t>(address);
    case DType::i64: return read<std::int64_t>(address);
    case DType::f16: return kF16.decode(read<std::uint16_t>(address));
    case DType::bf16: return kBF16.decode(read<std::uint16_t>(address));
    case DType::f32: return read<float>(address);
    case DType::f64: break;
  }
  return read<double>(address);
}

void write_element(void* address, DType type, Scalar value) {
  switch (type) {
    case DType::boolean: write<std::uint8_t>(address, value.to_bool() ? 1 : 0); break;
    case DType::u8:
    case DType::i8: write(address, static_cast<std::uint8_t>(value.to_int())); break;
    case DType::i16: write(address, static_cast<std::int16_t>(value.to_int())); break;
    case DType::i32: write(address, static_cast<std::int32_t>(value.to_int())); break;
    case DType::i64: write(address, value.to_int()); break;
    case DType::f16: write(address, kF16.encode(as_real<long double>(value))); break;
    case DType::bf16: write(address, kBF16.encode(as_real<long double>(value))); break;
    case DType::f32: write(address, as_real<float>(value)); break;
    case DType::f64: write(address, value.to_double()); break;
  }
}

Scalar round_to(DType type, Scalar value) {
  std::uint64_t element = 0;
  write_element(&element, type, value);
  return read_element(&element, type);
}

std::int64_t offset_of(const Tensor& tensor, const Dims& index) {
  std::int64_t offset = 0;
  const std::size_t rank = tensor.shape().size();
  for (std::size_t back = 1; back <= std::min(rank, index.size()); ++back) {
    if (tensor.shape()[rank - back] == 1) continue;
    offset += index[index.size() - back] * tensor.strides()[rank - back];
  }
  return offset;
}

void copy_elements(const Tensor& from, const Tensor& to) {
  const std::size_t size = size_of(to.dtype());
  if (to.numel() == 0) return;
  if (from.is_contiguous() && to.is_contiguous()) {
    std::memcpy(to.data(), from.data(), size * to.numel());
    return;
  }
  Dims rows = to.shape();
  const std::int64_t length = std::exchange(rows.back(), 1);
  for_each_index(rows, [&](const Dims& index) {
    const std::int64_t source = offset_of(from, index);
    const std::int64_t target = offset_of(to, index);
    for (std::int64_t i = 0; i < length; ++i) {
      std::memcpy(element_address(to, target + i * to.strides().back()),
                  element_address(from, source + i * from.strides().back()), size);
    }
  });
}

}  // namespace gems
