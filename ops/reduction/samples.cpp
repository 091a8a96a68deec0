#include <cmath>

#include "runtime/registry/conformance/sample.h"

namespace gems::ops::reduction {
namespace {

using namespace conformance;

/// For an operator whose parameters are `input, dim, keepdim`.
std::vector<Sample> fold_samples(std::span<const DType> types) {
  std::vector<Sample> samples;
  for (const Sample& sample : usual_samples(types)) samples.push_back(sample.with({Scalar(-1)}));
  const auto add = [&](const TensorSpec& input, const std::vector<Sample::Value>& more) -> Sample& {
    return samples.emplace_back(Sample{{input}}.with(more));
  };
  add({f32, {5, 67}}, {});
  add({f32, {5, 67}, Layout::transposed, Fill::few}, {});
  add({f32, {70001}}, {});
  add({f32, {67, 5}}, {Scalar(0)});
  add({f32, {5, 67}}, {Scalar(1), Scalar(true)});
  add({f32, {3, 5, 7}}, {Scalar(1), Scalar(true)}).out_layout = Layout::transposed;
  add({f32, {8, 5003}, Layout::contiguous, Fill::special}, {Scalar(-1)});
  add({f32, {2, 5003}, Layout::contiguous, Fill::few}, {Scalar(-1)});
  for (const DType type : {f32, i32}) {
    add({type, {5, 67}, Layout::contiguous, Fill::negative}, {Scalar(-1)});
  }
  return samples;
}

/// The length of the sum, or for several dimensions a bound on it.
std::int64_t terms_in(const Sample& sample) {
  const Dims& shape = sample.input().shape;
  const auto* dim =
      sample.arguments.size() > 1 ? std::get_if<Scalar>(&sample.arguments[1]) : nullptr;
  if (!dim || shape.empty()) return sample.input().numel();
  return shape[(dim->to_int() + shape.size()) % shape.size()];
}

std::vector<Sample> sum_samples() {
  std::vector<Sample> samples = fold_samples(kAllTypes);
  samples.push_back({{TensorSpec{f32, {3, 5, 7}}, Dims{0, 2}}});
  for (const auto& [from, to] : {std::pair(f16, f32), {f32, f64}, {i8, i32}}) {
    samples.push_back({{TensorSpec{from, {5, 67}}, Scalar(-1), {}, to}});
  }
  for (Sample& sample : samples) {
    const std::int64_t terms = terms_in(sample);
    // Terms of either sign add up to about the root of their number.
    sample.tolerance = Tolerance::of_sum(terms, kLargestValue * std::sqrt(terms));
  }
  return samples;
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): the generated list of families calls it.
void add_samples(SampleBook& book) {
  book["sum"] = sum_samples();
  book["argmax"] = fold_samples(kNumbers);
  book["amax"] = fold_samples(kAllTypes);
  book["amax"].push_back({{TensorSpec{f32, {3, 5, 7}}, Dims{0, 2}}});
  for (Sample& sample : book["amax"]) sample.tolerance = Tolerance::exact();
}

}  // namespace gems::ops::reduction
