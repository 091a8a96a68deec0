#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "gems/tensor.h"
#include "runtime/core/error.h"

namespace gems {

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// `dim` counted from the front. As in PyTorch, a 0-dim tensor takes 0 and -1.
inline std::size_t wrap_dim(std::string_view operation, std::int64_t dim, const Tensor& tensor) {
  const std::int64_t rank = std::max(tensor.rank(), 1);
  if (dim < -rank || dim >= rank) {
    fail(ErrorCode::invalid_argument, "[{}] {} has no dimension {}. Give one from {} to {}.",
         operation, to_string(tensor), dim, -rank, rank - 1);
  }
  return static_cast<std::size_t>(dim < 0 ? dim + rank : dim);
}

/// Makes `shape` the one to which it and `other` broadcast.
inline void broadcast_with(std::string_view operation, Dims& shape, const Dims& other) {
  if (shape.empty()) shape.append(other);
  if (shape == other) return;
  Dims both = shape.size() >= other.size() ? shape : other;
  const Dims& shorter = shape.size() >= other.size() ? other : shape;
  for (std::size_t i = 0, j = both.size() - shorter.size(); i < shorter.size(); ++i, ++j) {
    if (both[j] == 1) both[j] = shorter[i];
    if (shorter[i] != both[j] && shorter[i] != 1) {
      fail(ErrorCode::invalid_argument,
           "[{}] The shapes {} and {} do not broadcast: the sizes {} and {} differ, and neither "
           "is 1.",
           operation, to_string(shape), to_string(other), both[j], shorter[i]);
    }
  }
  shape = std::move(both);
}

/// The offsets of a tensor's lowest and highest elements. The tensor must not be empty.
struct Extent {
  std::int64_t lowest = 0;
  std::int64_t highest = 0;

  explicit Extent(const Tensor& tensor) {
    for (std::size_t dim = 0; dim < tensor.shape().size(); ++dim) {
      const std::int64_t reach = (tensor.shape()[dim] - 1) * tensor.strides()[dim];
      lowest += std::min<std::int64_t>(reach, 0);
      highest += std::max<std::int64_t>(reach, 0);
    }
  }
};

/// The addresses from a tensor's lowest byte to past its highest.
struct Bytes {
  std::uintptr_t begin;
  std::uintptr_t end;

  static Bytes of(const Tensor& tensor) {
    if (tensor.numel() == 0) return {};
    const Extent extent(tensor);
    const std::size_t size = size_of(tensor.dtype());
    return Bytes{extent.lowest * size, (extent.highest + 1) * size} +
           reinterpret_cast<std::uintptr_t>(tensor.data());
  }

  Bytes operator+(std::uintptr_t distance) const { return {begin + distance, end + distance}; }
  bool meets(const Bytes& other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }
};

inline bool is_placeholder(const Tensor& tensor) {
  return tensor.data() == nullptr && tensor.numel() > 0;
}

/// Throws if the tensor is a placeholder.
inline void check_has_memory(std::string_view operation, const Tensor& tensor) {
  if (!is_placeholder(tensor)) return;
  fail(ErrorCode::invalid_argument, "[{}] {} is a placeholder, and has no elements.", operation,
       to_string(tensor));
}

/// Throws if the tensor, which is to be written, is broadcast.
inline void check_writable(std::string_view operation, const Tensor& out,
                           std::string_view name = "out") {
  for (std::size_t dim = 0; dim < out.shape().size(); ++dim) {
    if (out.strides()[dim] != 0 || out.shape()[dim] < 2 || out.numel() == 0) continue;
    fail(ErrorCode::invalid_argument,
         "[{}] {} has stride 0 in dimension {}, so several results would share one place. Give "
         "one that is not broadcast.",
         operation, name, dim);
  }
}

}  // namespace gems
