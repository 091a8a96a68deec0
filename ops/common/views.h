// Views that bring an operator's tensors to one shape. Dimensions count from the front.
#pragma once

#include "ops/common/loops.h"

namespace gems::ops {

/// With `count` new dimensions of size 1, of which the first is `dim`.
Tensor unsqueezed(const Tensor& tensor, std::size_t dim, std::size_t count = 1);
/// With new dimensions of size 1 at the end, up to `rank`.
Tensor padded_to(const Tensor& tensor, std::size_t rank);
/// With dimension `dim` as two, of which the outer has the size `parts`.
Tensor split(const Tensor& tensor, std::size_t dim, std::int64_t parts);
/// Broadcast to `shape`.
Tensor expanded(const Tensor& tensor, const Dims& shape);
/// Without the last `count` dimensions.
Tensor leading(const Tensor& tensor, std::size_t count);
/// The result of a reduction of `shape`, with the reduced dimensions in it.
Tensor with_all_dims(const Tensor& result, const Dims& shape, DimSet dims);

/// A tensor with no memory, whose offsets a kernel uses as numbers.
inline Tensor offsets(const Dims& shape, const Dims& strides) {
  return Tensor::placeholder(shape, DType::u8).as_strided(shape, strides);
}
/// Those that are each element's index in one dimension.
Tensor coordinates(const Dims& shape, std::size_t dim);
/// Those of `tensor` as if it had the `shape`, and stood still in the dimensions `dims`.
Tensor offsets_without(const Tensor& tensor, const Dims& shape, DimSet dims);

/// The number of elements in the dimensions `dims`.
std::int64_t count_in(const Dims& shape, DimSet dims);
/// Null if there is none.
inline const Tensor* pointer_to(const std::optional<Tensor>& maybe) {
  return maybe ? &*maybe : nullptr;
}

}  // namespace gems::ops
