// More ways to rearrange a tile. A negative axis counts from the end.
#pragma once

#include <utility>

#include "gems/tl/core.h"

namespace gems::tl {

/// Dimension `i` of the result is dimension `order[i]` of `x`.
GEMS_API Value permute(const Operand& x, const Dims& order);
/// Removes a dimension of size 1.
GEMS_API Value squeeze(const Operand& x, int axis);
/// In one dimension, so that `sum(ravel(x))` sums everything.
GEMS_API Value ravel(const Operand& x);

/// Stacks the two in a new last dimension.
GEMS_API Value join(const Operand& a, const Operand& b);
/// The inverse of `join`.
GEMS_API std::pair<Value, Value> split(const Operand& x);
/// `a` and then `b`, which have one shape.
GEMS_API Value cat(const Operand& a, const Operand& b, int axis);
/// Elements of `a` and `b` by turns, along the last dimension.
GEMS_API Value interleave(const Operand& a, const Operand& b);

GEMS_API Value flip(const Operand& x, int axis = -1);
/// For axis 1 of 2, the tile of `x[i, index[i, j]]`. In the other dimensions, `index` broadcasts to
/// the shape of `x`. An index outside the tile gives any value.
GEMS_API Value gather(const Operand& x, const Operand& index, int axis);

}  // namespace gems::tl
