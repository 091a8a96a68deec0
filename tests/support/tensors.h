// Tensors for tests: from lists, and at random in awkward layouts.
#pragma once

#include <array>
#include <vector>

#include "gems/tensor.h"

namespace gems::test {

inline constexpr std::array kReals{DType::f16, DType::bf16, DType::f32, DType::f64};
inline constexpr std::array kAllTypes{DType::boolean, DType::u8,  DType::i8,  DType::i16,
                                      DType::i32,     DType::i64, DType::f16, DType::bf16,
                                      DType::f32,     DType::f64};

enum class Layout {
  contiguous,
  transposed,  ///< Column-major.
  padded,      ///< Rows are contiguous, but have gaps between them and start unaligned.
  stepped,     ///< Every other element.
  flipped,     ///< All strides are negative.
  repeated,    ///< The first dimension has stride 0.
};
inline constexpr std::array kWritableLayouts{Layout::contiguous, Layout::transposed, Layout::padded,
                                             Layout::stepped, Layout::flipped};
inline constexpr std::array kAllLayouts{Layout::contiguous, Layout::transposed, Layout::padded,
                                        Layout::stepped,    Layout::flipped,    Layout::repeated};

/// A tensor inside a larger piece of memory, whose other bytes must never change.
class Guarded {
 public:
  Guarded(const Dims& shape, DType type, Layout layout);

  const Tensor& tensor() const { return tensor_; }
  /// Overwrites the tensor's elements to find out.
  bool guards_are_whole() const;

 private:
  Tensor memory_;
  Tensor tensor_;
};

/// Reals are from -4 to 4, and integers from all over their range. The same in every run.
Tensor random_tensor(const Dims& shape, DType type, Layout layout = Layout::contiguous);

Tensor tensor_of(DType type, const Dims& shape, const std::vector<Scalar>& values);
Tensor filled(DType type, const Dims& shape, Scalar value);

/// In row-major order.
std::vector<double> values_of(const Tensor& tensor);

}  // namespace gems::test
