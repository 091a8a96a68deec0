// How far a result may be from the reference's.
#pragma once

#include <cstdint>
#include <string>

#include "gems/tensor.h"

namespace gems::conformance {

/// Integers, booleans, NaN and infinities must be exact. A real `x` may be off by one rounding to
/// f16 or bf16, if it passes through one, and by `units` of the working precision (f64 for f64,
/// else f32) in `max(|x|, scale)`.
struct Tolerance {
  /// The default leaves room for a few roundings and a quick exponential. 0 allows nothing at all.
  double units = 16;
  /// The size of the terms that may cancel.
  double scale = 0;
  /// Raises `scale` to the largest finite element of the result.
  bool normwise = false;

  static constexpr Tolerance exact() { return {.units = 0}; }
  /// For a result that rests on a sum of so many terms, added in any order with no correction. The
  /// roundings of a sum point both ways, so its error grows with the root of its length.
  static Tolerance of_sum(std::int64_t terms, double scale = 0);
};

/// Like "element [2,5] is 1.5, not 1.25; 3 of 335 are wrong". Empty if the two agree. Both are on
/// the CPU and of one type and shape. `works_in` is the call's type.
std::string difference(const Tensor& got, const Tensor& right, DType works_in, Tolerance tolerance);

}  // namespace gems::conformance
