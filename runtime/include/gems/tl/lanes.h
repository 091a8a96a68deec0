// More work across lanes: searches, running totals, sorting and scaled products. A negative axis
// counts from the end.
#pragma once

#include "gems/tl/core.h"

namespace gems::tl {

/// The i32 position of the greatest element: of several the first, and a NaN before any number.
GEMS_API Value argmax(const Operand& x, int axis = -1);
GEMS_API Value argmin(const Operand& x, int axis = -1);
GEMS_API Value xor_sum(const Operand& x, int axis = -1);
GEMS_API Value reduce_or(const Operand& x, int axis = -1);

/// As with `sum`, narrow types become f32 or i32.
GEMS_API Value cumsum(const Operand& x, int axis = -1, bool reverse = false);
GEMS_API Value cumprod(const Operand& x, int axis = -1, bool reverse = false);
GEMS_API Value softmax(const Operand& x, int axis = -1);

/// How often each integer in [0, bins) occurs where `mask` is true, as i32. Others are ignored.
GEMS_API Value histogram(const Operand& x, std::int64_t bins, const Operand& mask = true);

/// NaN counts as the greatest.
GEMS_API Value sort(const Operand& x, int axis = -1, bool descending = false);
/// The first `k` of `sort`, for a power of two.
GEMS_API Value topk(const Operand& x, std::int64_t k, int axis = -1, bool descending = true);
/// `sort`, for elements that first rise and then fall, or the reverse.
GEMS_API Value bitonic_merge(const Operand& x, int axis = -1, bool descending = false);

/// `dot` in f32, of microscaling formats. A factor is f8e4nv, f8e5, f16, bf16, or u8 that holds two
/// e2m1 numbers along K, the first in its low half. A scale is u8, of Mx(K/32) or Nx(K/32), and
/// multiplies 32 numbers along K by 2^(scale - 127).
GEMS_API Value dot_scaled(const Operand& a, const std::optional<Value>& a_scale, const Operand& b,
                          const std::optional<Value>& b_scale, const Operand& sum);

}  // namespace gems::tl
