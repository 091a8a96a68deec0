#pragma once

#include <fmt/format.h>

#include <string_view>

#include "runtime/registry/router.h"

namespace gems {

/// Whether a number for this parameter does more than take part in the arithmetic.
bool shapes_the_work(const ParameterInfo& parameter);

/// Names the calls that share a result of tuning, in printable ASCII:
///
///     matmul.generic(f32[64,1024], f32[1024,512]:1s) -> f32[64,512] on cpu Xeon x86-64-v4,
///     threads=8
///
/// Sizes, and integers above 16, are rounded up to a power of two. A tensor that is not row-major
/// has a letter for each stride: 0, 1 or s for any other. A number that only takes part in the
/// arithmetic is #. One of usual length takes no heap memory.
class TuningKey {
 public:
  /// The router's target must be that of a device.
  TuningKey(const Router& router, const Choice& choice);
  /// Only the operator and its call, which are the same on every device.
  explicit TuningKey(const Router& router);

  std::string_view text() const { return {text_.data(), text_.size()}; }

 private:
  void put(std::string_view text);
  void put_call(const Router& router);
  void put_integer(std::int64_t value);
  void put_bucket(std::int64_t value, std::int64_t largest_exact);
  void put_list(const Dims& list, std::int64_t largest_exact);
  void put_tensor(const Tensor& tensor);
  void put_argument(const ParameterInfo& parameter, const Argument& argument);

  fmt::basic_memory_buffer<char, 1024> text_;
};

}  // namespace gems
