#pragma once

namespace gems::compiler {

/// What a target does in one instruction, which the passes that all targets share then rely on.
struct Instructions {
  bool fma = false;
  bool f16 = false;   ///< Conversions from and to f32.
  bool bf16 = false;  ///< The same.
  bool exp2 = false;  ///< In f32, within 3 units in the last place.
  bool avx512 = false;
  bool avx512_bf16 = false;  ///< From f32, for whole registers of normal numbers.
};

}  // namespace gems::compiler
