// Plain access to elements in host memory. References and slow paths are built on it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gems/tensor.h"

namespace gems {

Scalar read_element(const void* address, DType type);

/// Reals round to nearest even, once. Integers wrap.
void write_element(void* address, DType type, Scalar value);

/// `value` as an element of `type` would hold it.
Scalar round_to(DType type, Scalar value);

inline void* element_address(const Tensor& tensor, std::int64_t offset) {
  const auto size = static_cast<std::int64_t>(size_of(tensor.dtype()));
  return static_cast<std::byte*>(tensor.data()) + offset * size;
}

/// The offset of `index`. Dimensions align at the end and those of size 1 repeat, as in
/// broadcasting.
std::int64_t offset_of(const Tensor& tensor, const Dims& index);

/// Calls `visit` with each index of `shape`, in row-major order.
template <class Visit>
void for_each_index(const Dims& shape, Visit visit) {
  for (const std::int64_t size : shape) {
    if (size == 0) return;
  }
  Dims index(shape.size(), 0);
  std::size_t dim = 0;
  do {
    visit(static_cast<const Dims&>(index));
    for (dim = shape.size(); dim > 0 && ++index[dim - 1] == shape[dim - 1]; --dim) {
      index[dim - 1] = 0;
    }
  } while (dim > 0);
}

/// Copies between tensors of one type and shape that do not overlap.
void copy_elements(const Tensor& from, const Tensor& to);

}  // namespace gems
