#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "gems/export.h"

namespace gems {

/// The type of a tensor's elements.
enum class DType : std::uint8_t { boolean, u8, i8, i16, i32, i64, f16, bf16, f32, f64 };

/// Bytes per element.
constexpr std::size_t size_of(DType type) {
  constexpr std::uint64_t kDigitPerType = 0x8'4'2'2'8'4'2'1'1'1;  // The first type's is the lowest.
  return kDigitPerType >> 4 * static_cast<int>(type) & 0xf;
}

constexpr bool is_floating(DType type) {
  return type == DType::f16 || type == DType::bf16 || type == DType::f32 || type == DType::f64;
}

/// "bool", "u8", "f32" and so on.
GEMS_API std::string_view to_string(DType type);

/// The inverse of `to_string`. PyTorch's names, such as "float32", work too.
GEMS_API DType parse_dtype(std::string_view name);

/// The smallest type that holds both, as `torch.promote_types` has it.
GEMS_API DType promote_types(DType a, DType b);

/// A number outside any tensor: a boolean, an integer or a real.
class Scalar {
 public:
  template <std::integral T>
  constexpr Scalar(T value)
      : type_(std::same_as<T, bool> ? DType::boolean : DType::i64),
        integer_(static_cast<std::int64_t>(value)) {}
  template <std::floating_point T>
  constexpr Scalar(T value) : type_(DType::f64), real_(static_cast<double>(value)) {}

  /// `boolean`, `i64` or `f64`.
  constexpr DType dtype() const { return type_; }

  constexpr bool to_bool() const { return to_double() != 0; }
  constexpr double to_double() const {
    return type_ == DType::f64 ? real_ : static_cast<double>(integer_);
  }
  /// A real is cut toward zero. NaN, and one that does not fit, gives INT64_MIN.
  constexpr std::int64_t to_int() const {
    if (type_ != DType::f64) return integer_;
    return real_ >= -0x1p63 && real_ < 0x1p63 ? static_cast<std::int64_t>(real_) : INT64_MIN;
  }

 private:
  DType type_;
  union {
    std::int64_t integer_;
    double real_;
  };
};

}  // namespace gems
