#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "runtime/compiler/lowering/instructions.h"

namespace gems::compiler {

/// What the CPU lowering knows about an instruction set.
struct Machine {
  std::string_view name;
  int lanes;  ///< 32-bit lanes in a vector register.
  int registers;
  bool converts_f16;
  std::string_view sleef_suffix;
  bool has_dot_products = false;  ///< AVX512-BF16 and VNNI.

  /// Else it is AArch64, with NEON.
  bool is_x86() const { return name.starts_with("x86-64"); }

  // As LLVM spells them.
  std::string_view triple() const {
    return is_x86() ? "x86_64-unknown-linux-gnu" : "aarch64-unknown-linux-gnu";
  }
  std::string_view processor() const {
    if (!is_x86()) return "generic";
    return has_dot_products ? "x86-64-v4" : name;
  }
  std::string_view features() const { return has_dot_products ? "+avx512bf16,+avx512vnni" : ""; }

  /// How many elements of a type of 4 or 8 bytes a register holds.
  int lanes_of(std::int64_t bytes) const { return bytes == 8 ? lanes / 2 : lanes; }
  /// The alignment that a store of so many bytes needs to go past the caches.
  std::int64_t aligned_for(std::int64_t bytes) const {
    return std::min<std::int64_t>(bytes, 4L * lanes);
  }
  bool has_avx512() const { return lanes == 16; }
  Instructions instructions() const {
    return {.fma = lanes >= 8 || !is_x86(),
            .f16 = converts_f16,
            .avx512 = has_avx512(),
            .avx512_bf16 = has_dot_products};
  }
};

inline constexpr std::array kMachines{
    Machine{"x86-64", 4, 16, false, "sse2"},
    Machine{"x86-64-v2", 4, 16, false, "sse4"},
    Machine{"x86-64-v3", 8, 16, true, "avx2"},
    Machine{"x86-64-v4", 16, 32, true, "avx512f"},
    Machine{"x86-64-v4-dot", 16, 32, true, "avx512f", true},
    Machine{"aarch64", 4, 32, true, "advsimd"},
};

}  // namespace gems::compiler
