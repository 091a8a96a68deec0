// The element types of the kernel language.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "gems/dtype.h"

namespace gems::tl {

/// Any `DType`, or a type that only a kernel has. To keep such elements in a tensor, give it
/// another type of that size, and `bitcast` the pointer.
class GEMS_API Type {
 public:
  enum class KernelOnly : std::uint8_t { u16 = 64, u32, u64, f8e4nv, f8e5, f8e4b8, f8e5b16 };

  constexpr Type(DType type) : code_(static_cast<std::uint8_t>(type)) {}
  constexpr explicit Type(KernelOnly type) : code_(static_cast<std::uint8_t>(type)) {}

  constexpr bool is_dtype() const { return code_ < static_cast<std::uint8_t>(KernelOnly::u16); }
  /// Throws `invalid_argument` for a type that no tensor has.
  constexpr operator DType() const {
    if (!is_dtype()) refuse_as_dtype();
    return static_cast<DType>(code_);
  }

  constexpr bool operator==(const Type&) const = default;
  constexpr bool operator==(DType other) const { return *this == Type(other); }

 private:
  [[noreturn]] void refuse_as_dtype() const;

  std::uint8_t code_;
};

// NOLINTBEGIN(readability-identifier-naming): they read as keywords.
inline constexpr Type boolean = DType::boolean;
inline constexpr Type i8 = DType::i8;
inline constexpr Type i16 = DType::i16;
inline constexpr Type i32 = DType::i32;
inline constexpr Type i64 = DType::i64;
inline constexpr Type u8 = DType::u8;
inline constexpr Type u16{Type::KernelOnly::u16};
inline constexpr Type u32{Type::KernelOnly::u32};
inline constexpr Type u64{Type::KernelOnly::u64};
inline constexpr Type f8e4nv{Type::KernelOnly::f8e4nv};    ///< PyTorch's float8_e4m3fn.
inline constexpr Type f8e5{Type::KernelOnly::f8e5};        ///< float8_e5m2.
inline constexpr Type f8e4b8{Type::KernelOnly::f8e4b8};    ///< float8_e4m3fnuz.
inline constexpr Type f8e5b16{Type::KernelOnly::f8e5b16};  ///< float8_e5m2fnuz.
inline constexpr Type f16 = DType::f16;
inline constexpr Type bf16 = DType::bf16;
inline constexpr Type f32 = DType::f32;
inline constexpr Type f64 = DType::f64;
// NOLINTEND(readability-identifier-naming)

/// Bytes per element.
GEMS_API std::size_t size_of(Type type);
GEMS_API bool is_floating(Type type);
/// "bool", "u32", "f8e5" and so on.
GEMS_API std::string_view to_string(Type type);

}  // namespace gems::tl
