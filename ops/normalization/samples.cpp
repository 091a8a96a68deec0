#include "runtime/registry/conformance/sample.h"

namespace gems::ops::normalization {
namespace {

using namespace conformance;

std::vector<Sample> softmax_samples() {
  std::vector<Sample> samples = usual_samples(kReals);
  samples.push_back({{TensorSpec{f32, {8, 5003}, Layout::contiguous, Fill::special}}});
  samples.push_back({{TensorSpec{f32, {5, 67}}, Scalar(0)}});
  samples.push_back({{TensorSpec{f32, {3, 5, 7}}, Scalar(1)}});
  samples.push_back({{TensorSpec{f16, {5, 67}}, {}, f32}});
  for (Sample& sample : samples) sample.tolerance = Tolerance::of_sum(sample.input().columns());
  // It overflows unless the peak is taken off. A rounding of x is x roundings of exp(x).
  samples.push_back({{TensorSpec{f32, {5, 67}, Layout::contiguous, Fill::offset}}, {kOffset}});
  return samples;
}

/// The parameters are `input, normalized_shape`, so many affine terms, and `eps`.
std::vector<Sample> norm_samples(std::size_t terms, double scale) {
  std::vector<Sample> samples;
  const auto add = [&](const Sample& base, const Dims& shape, std::vector<Sample::Value> more) {
    more.insert(more.begin(), shape);
    const std::int64_t length = TensorSpec{f32, shape}.numel();
    samples.push_back(base.with(more, Tolerance::of_sum(length, scale)));
  };
  const auto affine = [&](const TensorSpec& term) {
    return std::vector<Sample::Value>(terms, term);
  };
  for (const Sample& sample : usual_samples(kReals)) {
    const TensorSpec& input = sample.input();
    if (input.shape.empty()) continue;
    add(sample, {input.columns()}, affine({input.type, {input.columns()}}));
  }
  const Sample x{{TensorSpec{f32, {5, 67}}}};
  add(x, {67}, {});
  add(x, {67}, affine({f32, {67}, Layout::stepped}));
  add({{TensorSpec{f16, {5, 67}}}}, {67}, affine({f32, {67}}));
  add({{TensorSpec{f32, {3, 5, 7}}}}, {5, 7}, affine({f32, {5, 7}}));
  std::vector<Sample::Value> only_eps(terms);
  only_eps.emplace_back(Scalar(0.5));
  add(x, {67}, only_eps);
  return samples;
}

std::vector<Sample> layer_norm_samples() {
  // The mean is taken off an element, and the bias is added to one that is weighted.
  std::vector<Sample> samples = norm_samples(2, 2 * kLargestValue);
  const TensorSpec x{f32, {5, 67}};
  const TensorSpec term{f32, {67}};
  const Tolerance tolerance = Tolerance::of_sum(67, 2 * kLargestValue);
  samples.push_back({{x, term.shape, term}, tolerance});
  samples.push_back({{x, term.shape, {}, term}, tolerance});
  // The mean's rounding is allowed for. A variance from the mean of the squares is far worse.
  samples.push_back({{TensorSpec{f32, x.shape, Layout::contiguous, Fill::offset}, term.shape},
                     Tolerance::of_sum(67, kOffset)});
  return samples;
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): the generated list of families calls it.
void add_samples(SampleBook& book) {
  book["softmax"] = softmax_samples();
  book["layer_norm"] = layer_norm_samples();
  book["rms_norm"] = norm_samples(1, 0);
}

}  // namespace gems::ops::normalization
