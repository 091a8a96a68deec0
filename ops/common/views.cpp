#include "ops/common/views.h"

namespace gems::ops {
namespace {

Dims inserted(Dims dims, std::size_t place, std::size_t count, std::int64_t value) {
  dims.resize(dims.size() + count, value);
  std::rotate(dims.begin() + place, dims.end() - count, dims.end());
  return dims;
}

}  // namespace

Tensor unsqueezed(const Tensor& tensor, std::size_t dim, std::size_t count) {
  return tensor.as_strided(inserted(tensor.shape(), dim, count, 1),
                           inserted(tensor.strides(), dim, count, 1));
}

Tensor padded_to(const Tensor& tensor, std::size_t rank) {
  const std::size_t given = tensor.shape().size();
  return unsqueezed(tensor, given, std::max(rank, given) - given);
}

Tensor split(const Tensor& tensor, std::size_t dim, std::int64_t parts) {
  const std::int64_t size = tensor.shape()[dim] / parts;
  Dims shape = inserted(tensor.shape(), dim, 1, parts);
  shape[dim + 1] = size;
  return tensor.as_strided(shape, inserted(tensor.strides(), dim, 1, size * tensor.strides()[dim]));
}

Tensor expanded(const Tensor& tensor, const Dims& shape) {
  const std::size_t added = shape.size() - tensor.shape().size();
  Dims strides = inserted(tensor.strides(), 0, added, 0);
  for (std::size_t dim = added; dim < shape.size(); ++dim) {
    if (tensor.shape()[dim - added] != shape[dim]) strides[dim] = 0;
  }
  return tensor.as_strided(shape, strides);
}

Tensor leading(const Tensor& tensor, std::size_t count) {
  const std::size_t kept = tensor.shape().size() - count;
  return tensor.as_strided(std::span(tensor.shape()).first(kept),
                           std::span(tensor.strides()).first(kept));
}

Tensor with_all_dims(const Tensor& result, const Dims& shape, DimSet dims) {
  Tensor view = result;
  for (std::size_t dim = 0; view.shape().size() < shape.size(); ++dim) {
    if (dims[dim]) view = unsqueezed(view, dim);
  }
  return view;
}

Tensor coordinates(const Dims& shape, std::size_t dim) {
  Dims strides(shape.size(), 0);
  strides[dim] = 1;
  return offsets(shape, strides);
}

Tensor offsets_without(const Tensor& tensor, const Dims& shape, DimSet dims) {
  Dims strides = tensor.strides();
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    if (dims[dim]) strides[dim] = 0;
  }
  return offsets(shape, strides);
}

std::int64_t count_in(const Dims& shape, DimSet dims) {
  std::int64_t count = 1;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) count *= dims[dim] ? shape[dim] : 1;
  return count;
}

}  // namespace gems::ops
