// Whether strided tensors share memory, where the ranges of their addresses do not tell.
#pragma once

#include "gems/tensor.h"

namespace gems {

/// Whether the two are the same elements, in the same order.
inline bool is_same_view(const Tensor& a, const Tensor& b) {
  return a.data() == b.data() && a.dtype() == b.dtype() && a.shape() == b.shape() &&
         a.strides() == b.strides();
}

// The question is NP-complete. Slices and windows take a few steps; for strides that take many,
// the answer is no.

bool share_bytes(const Tensor& a, const Tensor& b);
bool overlaps_itself(const Tensor& tensor);

}  // namespace gems
