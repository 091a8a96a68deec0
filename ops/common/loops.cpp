#include "ops/common/loops.h"

#include <algorithm>
#include <cstdlib>

namespace gems::ops {
namespace {

/// The stride of the dimension that is `from_end` before the last.
std::int64_t broadcast_stride(const Tensor* tensor, std::size_t from_end) {
  if (!tensor || from_end >= tensor->shape().size()) return 0;
  const std::size_t dim = tensor->shape().size() - 1 - from_end;
  return tensor->shape()[dim] == 1 ? 0 : tensor->strides()[dim];
}

/// Whether `outer` goes on where `inner` ends, in every tensor.
bool continues(const Loop& inner, const Loop& outer) {
  return std::ranges::equal(inner.strides, outer.strides, {},
                            [&](std::int64_t stride) { return stride * inner.size; });
}

}  // namespace

Loops loops_over(const Dims& shape, DimSet dims, const Tensors& tensors, Order order) {
  // A loop in which the first tensor stands still goes outside.
  const auto step = [](const Loop& loop) {
    return static_cast<std::uint64_t>(std::abs(loop.strides[0]) - 1);
  };
  Loops loops;
  for (std::size_t from_end = 0; from_end < shape.size(); ++from_end) {
    const std::size_t dim = shape.size() - 1 - from_end;
    if (!dims[dim] || shape[dim] == 1) continue;
    Loop loop{.size = shape[dim]};
    for (std::size_t slot = 0; slot < kMaxTensors; ++slot) {
      loop.strides[slot] = broadcast_stride(tensors[slot], from_end);
    }
    loops.push_back(loop);
    if (order == Order::row_major) continue;
    Loop* last = &loops.back();
    std::rotate(std::ranges::upper_bound(loops.begin(), last, step(loop), {}, step), last,
                last + 1);
  }

  std::size_t kept = 0;
  for (const Loop& loop : loops) {
    if (kept > 0 && continues(loops[kept - 1], loop)) {
      loops[kept - 1].size *= loop.size;
    } else {
      loops[kept++] = loop;
    }
  }
  loops.resize(kept);
  return loops;
}

tl::Value Space::count() const {
  tl::Value count = tl::full({}, 1, tl::index_type());
  for (const tl::Value& size : sizes) count *= size;
  return count;
}

tl::Value Space::offset(tl::Value index, const Strides& strides) const {
  tl::Value offset = tl::full({}, 0, tl::index_type());
  for (std::size_t loop = 0; loop + 1 < sizes.size(); ++loop) {
    offset += index % sizes[loop] * strides[loop];
    index = index / sizes[loop];
  }
  return sizes.empty() ? offset : offset + index * strides.back();
}

}  // namespace gems::ops
