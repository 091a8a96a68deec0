// What the kernels of attention share.

#include <bit>

#include "ops/attention/attention.h"
#include "ops/common/rows.h"

namespace gems::ops::attention {

using tl::Value;

Sizes Sizes::of(const Call& call, std::int64_t queries, std::int64_t keys, std::int64_t depth,
                std::int64_t value_depth, bool may_keep_halves) {
  const auto lanes = [](std::int64_t count) {
    return static_cast<std::int32_t>(
        std::bit_ceil<std::uint64_t>(std::max<std::int64_t>(count, 16)));
  };
  // The knobs are for up to 64 lanes of 32 bits. More leave room for fewer rows.
  const std::int64_t excess = std::max<std::int64_t>(lanes(std::max(depth, value_depth)) / 64, 1) *
                              (call.type == DType::f64 ? 2 : 1);
  const bool keeps_halves = may_keep_halves && size_of(call.type) == 2 && queries > 4 &&
                            excess <= 4 && is_for_matrix_cores(call, call.type);
  const auto largest = [&](const Knob& knob, const Knob& on_cores) {
    const std::int64_t most = call.tuning((keeps_halves ? on_cores : knob).name, 128) / excess;
    return std::max(most, keeps_halves ? on_cores.least : knob.least);
  };
  return {.m = block_for(queries, largest(kBlockM, kCoreBlockM), {64, 16, 4, 1}),
          .n = block_for(keys, largest(kBlockN, kCoreBlockN), {64, 16}),
          .depth = lanes(depth),
          .value_depth = lanes(value_depth),
          .keeps_halves = keeps_halves ? 1 : 0,
          .precision = precision_for(call, call.type)};
}

OnlineSoftmax::OnlineSoftmax(const Sizes& sizes, DType type)
    : peak_(tl::full({sizes.m, 1}, -tl::inf, type)),
      total_(tl::full({sizes.m, 1}, 0, type)),
      sum_(tl::full({sizes.m, sizes.value_depth}, 0, type)),
      precision_(sizes.precision) {}

void OnlineSoftmax::add(const Value& scores, const Value& values,
                        const std::optional<Value>& gain) {
  // A NaN among the scores reaches the result through its weight, whatever the peak is.
  const Value peak = tl::maximum(peak_, tl::expand_dims(tl::reduce({scores}, 1, greater)[0], 1));
  const Value level = tl::where(peak == -tl::inf, 0, peak);
  const Value weights = tl::exp(scores - level);
  const Value fading = tl::exp(peak_ - level);
  total_ = total_ * fading + tl::expand_dims(tl::sum(weights), 1);
  if (values.type() == weights.type()) {
    sum_ = tl::dot(gain ? weights * *gain : weights, values, sum_ * fading, precision_);
  } else {
    // A weight keeps its digits as the sum of two halves. In f16 the second could be subnormal.
    const bool is_f16 = values.type() == tl::f16;
    magnified_ = is_f16 ? 0x1p15 : 1;
    // The first is rounded down, so that both are positive, and an infinite value gives no NaN.
    const double below_one = 1 - (is_f16 ? 0x1p-11 : 0x1p-8);
    const Value high = (weights * (magnified_ * below_one)).to(values.type());
    const Value low = (weights * magnified_ - high.to(weights.type())).to(values.type());
    sum_ = tl::dot(high, values, tl::dot(low, values, sum_ * fading));
  }
  peak_ = peak;
}

Value OnlineSoftmax::mean() const {
  return sum_ * tl::where(total_ == 0, 0, (1 / magnified_) / total_);
}

Value OnlineSoftmax::logsumexp() const {
  return tl::where(total_ == 0, 0, peak_ + tl::log(total_));
}

}  // namespace gems::ops::attention
