#include "runtime/registry/conformance/tolerance.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/core/elements.h"

namespace gems::conformance {
namespace {

/// A boolean counts as its byte, which must be 0 or 1.
Scalar element(const Tensor& tensor, const Dims& index) {
  const DType type = tensor.dtype() == DType::boolean ? DType::u8 : tensor.dtype();
  return read_element(element_address(tensor, offset_of(tensor, index)), type);
}

double error_from(DType type, double right, const Tolerance& tolerance) {
  const double size = std::abs(right);
  const double working = type == DType::f64 ? 0x1p-52 : 0x1p-23;
  const double rounding = type == DType::f16    ? std::max(0x1p-10 * size, 0x1p-24)
                          : type == DType::bf16 ? 0x1p-7 * size
                                                : 0;
  return tolerance.units * working * std::max(size, tolerance.scale) + rounding;
}

std::string in_words(Scalar value, DType type) {
  if (!is_floating(type)) return fmt::to_string(value.to_int());
  return type == DType::f64 ? fmt::to_string(value.to_double())
                            : fmt::to_string(static_cast<float>(value.to_double()));
}

}  // namespace

Tolerance Tolerance::of_sum(std::int64_t terms, double scale) {
  return {.units = Tolerance().units + std::sqrt(static_cast<double>(terms)), .scale = scale};
}

std::string difference(const Tensor& got, const Tensor& right, DType works_in,
                       Tolerance tolerance) {
  const DType type = right.dtype();
  if (!is_floating(works_in)) works_in = type;
  if (tolerance.normwise) {
    for_each_index(right.shape(), [&](const Dims& index) {
      const double size = std::abs(element(right, index).to_double());
      if (std::isfinite(size)) tolerance.scale = std::max(tolerance.scale, size);
    });
  }
  const auto agree = [&](Scalar ours, Scalar theirs) {
    if (!is_floating(type)) return ours.to_int() == theirs.to_int();
    const double x = ours.to_double();
    const double y = theirs.to_double();
    if (!std::isfinite(x) || !std::isfinite(y) || tolerance.units == 0) {
      return x == y || (std::isnan(x) && std::isnan(y));
    }
    return std::abs(x - y) <=
           std::max(error_from(type, y, tolerance), error_from(works_in, y, tolerance));
  };

  std::string first;
  std::int64_t wrong = 0;
  for_each_index(right.shape(), [&](const Dims& index) {
    const Scalar ours = element(got, index);
    const Scalar theirs = element(right, index);
    if (agree(ours, theirs) || wrong++ > 0) return;
    first = fmt::format("element {} is {}, not {}", to_string(index), in_words(ours, type),
                        in_words(theirs, type));
  });
  if (wrong < 2) return first;
  return fmt::format("{}; {} of {} are wrong", first, wrong, right.numel());
}

}  // namespace gems::conformance
