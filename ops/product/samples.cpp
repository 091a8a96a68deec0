#include <cmath>

#include "runtime/core/settings.h"
#include "runtime/registry/conformance/sample.h"

namespace gems::ops::product {
namespace {

using namespace conformance;

Tolerance tolerance_for(const TensorSpec& a) {
  // Terms of either sign add up to about the root of their number.
  const std::int64_t terms = a.columns();
  Tolerance tolerance = Tolerance::of_sum(terms, kLargestValue * kLargestValue * std::sqrt(terms));
  // The options may let the factors be rounded to TF32 or to bf16.
  const MatmulPrecision precision = settings().matmul_precision;
  if (a.type == f32 && precision != MatmulPrecision::highest) {
    tolerance.units += precision == MatmulPrecision::high ? 0x1p13 : 0x1p16;
  }
  return tolerance;
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): the generated list of families calls it.
void add_samples(SampleBook& book) {
  std::vector<Sample>& samples = book["matmul"];
  for (const Sample& sample : usual_samples(kNumbers)) {
    const TensorSpec& a = sample.input();
    if (a.shape.empty()) continue;
    const std::int64_t columns = a.columns() == 64 ? 32 : 19;
    samples.push_back(sample.with({TensorSpec{a.type, {a.columns(), columns}}}, tolerance_for(a)));
  }
  const auto add = [&](const Dims& a, const Dims& b, Layout layout = Layout::contiguous) {
    const TensorSpec left{f32, a};
    samples.push_back({{left, TensorSpec{f32, b, layout}}, tolerance_for(left)});
  };
  add({5, 67}, {67, 19}, Layout::transposed);
  add({5, 67}, {67, 19}, Layout::padded);
  add({5, 67}, {67});
  add({67}, {67});
  add({3, 5, 7}, {3, 7, 4});
  add({2, 1, 5, 7}, {3, 7, 4});
  add({261, 9}, {9, 263});
}

}  // namespace gems::ops::product
