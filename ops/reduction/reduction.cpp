#include "ops/reduction/reduction.h"

#include "runtime/core/shape.h"

namespace gems::ops::reduction {

Reduction::Reduction(const Call& call) : input(call.tensor(0)) {
  for (const std::int64_t given : call.integers(1)) {
    const std::size_t dim = wrap_dim(call.op, given, input);
    if (dims[dim]) {
      fail(ErrorCode::invalid_argument, "[{}] Dimension {} is in dim={} twice.", call.op, dim,
           to_string(call.integers(1)));
    }
    dims.set(dim);
  }
  if (dims.none()) dims.set();
}

Dims Reduction::shape(bool keepdim) const {
  Dims shape;
  for (std::size_t dim = 0; dim < input.shape().size(); ++dim) {
    if (!dims[dim] || keepdim) shape.push_back(dims[dim] ? 1 : input.shape()[dim]);
  }
  return shape;
}

Tensor Reduction::with_all_dims(const Tensor& out) const {
  if (out.rank() == input.rank()) return out;
  Dims strides;
  for (std::size_t dim = 0, kept = 0; dim < input.shape().size(); ++dim) {
    strides.push_back(dims[dim] ? 0 : out.strides()[kept++]);
  }
  return out.as_strided(shape(true), strides);
}

}  // namespace gems::ops::reduction
