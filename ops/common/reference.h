// What the plain C++ references share. They use nothing that the kernels use.
#pragma once

#include "runtime/core/elements.h"

namespace gems::ops {

/// The element at `index`, to whose shape the tensor broadcasts.
inline Scalar element(const Tensor& tensor, const Dims& index) {
  return read_element(element_address(tensor, offset_of(tensor, index)), tensor.dtype());
}

inline void set_element(const Tensor& tensor, const Dims& index, Scalar value) {
  write_element(element_address(tensor, offset_of(tensor, index)), tensor.dtype(), value);
}

/// The indices of a shape that differ only in some dimensions.
class Line {
 public:
  Line(const Dims& start, const Dims& extent) : start_(start), extent_(extent) {}

  const Dims& start() const { return start_; }

  /// In row-major order.
  template <class Visit>
  void for_each(Visit visit) const {
    for_each_index(extent_, [&](Dims index) {
      for (std::size_t dim = 0; dim < index.size(); ++dim) index[dim] += start_[dim];
      visit(index);
    });
  }

 private:
  const Dims& start_;
  const Dims& extent_;
};

/// Calls `visit` with each line of `shape` that runs along the dimensions in the set `dims`.
template <class Visit>
void for_each_line(const Dims& shape, const auto& dims, Visit visit) {
  Dims starts = shape;
  Dims extent = shape;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) (dims[dim] ? starts : extent)[dim] = 1;
  for_each_index(starts, [&](const Dims& start) { visit(Line(start, extent)); });
}

}  // namespace gems::ops
