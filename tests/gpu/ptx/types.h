// PTX's types and state spaces.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gems::ptx {

enum class Space : std::uint8_t { generic, shared, local, constant, param, global };

enum class Format : std::uint32_t { none, f16, bf16, f32, f64, tf32, e4m3, e5m2 };

struct Type {
  enum class Kind { predicate, bits, unsigned_integer, signed_integer, real };

  Kind kind = Kind::bits;
  int element_bits = 0;
  Format format = Format::none;
  int elements = 1;  ///< Two for a packed type, such as f16x2.

  constexpr int bits() const { return element_bits * elements; }
  constexpr int bytes() const { return bits() / 8; }
  constexpr bool is_wide() const { return bits() == 64; }
  constexpr bool is_real() const { return kind == Kind::real; }
  constexpr bool is_signed() const { return kind == Kind::signed_integer; }
  constexpr Type doubled() const { return {kind, 2 * element_bits}; }
  bool operator==(const Type&) const = default;
};

inline constexpr Type kPredicate{Type::Kind::predicate, 1};
inline constexpr Type kU32{Type::Kind::unsigned_integer, 32};
inline constexpr Type kU64{Type::Kind::unsigned_integer, 64};
inline constexpr Type kF32{Type::Kind::real, 32, Format::f32};

/// Names are without their dot.
std::optional<Type> type_named(std::string_view name);
std::optional<Space> space_named(std::string_view name);
std::string_view name_of(Space space);

}  // namespace gems::ptx
