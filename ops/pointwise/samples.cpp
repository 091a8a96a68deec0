#include "runtime/registry/conformance/sample.h"

namespace gems::ops::pointwise {
namespace {

using namespace conformance;

/// For an operator with two operands that broadcast and are promoted.
std::vector<Sample> binary_samples(Tolerance tolerance) {
  std::vector<Sample> samples;
  for (const Sample& sample : usual_samples(kAllTypes)) {
    samples.push_back(
        sample.with({TensorSpec{sample.input().type, sample.input().shape}}, tolerance));
  }
  const auto add = [&](const Sample::Value& a, const Sample::Value& b) -> Sample& {
    return samples.emplace_back(Sample{{a, b}, tolerance});
  };
  const TensorSpec x{f32, {5, 67}};
  add(x, TensorSpec{f32, x.shape, Layout::transposed});
  add(x, TensorSpec{f32, {67}});
  add(TensorSpec{f32, {5, 1}}, TensorSpec{f32, {3, 1, 67}});
  add(x, TensorSpec{f32, {}});
  add(x, Scalar(1.5));
  add(Scalar(3), TensorSpec{i32, x.shape});
  add(TensorSpec{i8, x.shape}, TensorSpec{u8, x.shape});
  add(TensorSpec{bf16, x.shape}, TensorSpec{i16, x.shape, Layout::contiguous, Fill::few});
  add(TensorSpec{f32, {8, 1, 3}, Layout::contiguous, Fill::special},
      TensorSpec{f32, {8, 3}, Layout::contiguous, Fill::special});
  add(x, x).in_place = 1;
  add(x, x).out_type = f16;
  return samples;
}

std::vector<Sample> activation_samples() {
  // 1 + erf(x) and 1 + tanh(x) cancel.
  constexpr Tolerance kTolerance{.scale = 1};
  std::vector<Sample> samples = usual_samples(kReals);
  samples.push_back({{TensorSpec{f32, {5, 67}, Layout::contiguous, Fill::large}}});
  for (Sample& sample : samples) sample.tolerance = kTolerance;
  return samples;
}

std::vector<Sample> gelu_samples() {
  std::vector<Sample> samples = activation_samples();
  for (const Sample& sample : activation_samples()) {
    const bool is_plain = sample.input().layout == Layout::contiguous && !sample.in_place &&
                          sample.out_layout == Layout::contiguous;
    if (is_plain) samples.push_back(sample.with({"tanh"}, sample.tolerance));
  }
  return samples;
}

std::vector<Sample> copy_samples() {
  std::vector<Sample> samples = usual_samples(kAllTypes);
  // Each type is a source and a target.
  constexpr std::array<std::pair<DType, DType>, 12> kCasts{{{boolean, f16},
                                                            {u8, i16},
                                                            {i8, i64},
                                                            {i16, u8},
                                                            {i32, f32},
                                                            {i64, i8},
                                                            {f16, f64},
                                                            {bf16, f32},
                                                            {f32, f16},
                                                            {f32, bf16},
                                                            {f32, i32},
                                                            {f64, f32}}};
  for (const auto& [from, to] : kCasts) samples.push_back({{TensorSpec{from, {5, 67}}, {}, to}});
  for (const DType to : {boolean, bf16}) {
    samples.push_back({{TensorSpec{f32, {8, 67}, Layout::contiguous, Fill::special}, {}, to}});
  }
  const TensorSpec x{f32, {5, 67}};
  samples.push_back({{x, TensorSpec{f32, {67}}}});
  samples.push_back({.arguments = {x, x}, .in_place = 0});
  samples.push_back({.arguments = {x}, .out_type = f16});
  for (Sample& sample : samples) sample.tolerance = Tolerance::exact();
  return samples;
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): the generated list of families calls it.
void add_samples(SampleBook& book) {
  constexpr Tolerance kOfTwoTerms{.scale = kLargestValue};
  book["add"] = binary_samples(kOfTwoTerms);
  for (const DType type : {f32, i32}) {
    const TensorSpec x{type, {5, 67}};
    book["add"].push_back({{x, x, type == f32 ? Scalar(-0.5) : Scalar(3)}, kOfTwoTerms});
  }
  book["mul"] = binary_samples({});
  book["silu"] = activation_samples();
  book["gelu"] = gelu_samples();
  book["copy"] = copy_samples();
}

}  // namespace gems::ops::pointwise
