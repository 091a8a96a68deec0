#include "ops/common/reference.h"

#include <cmath>
#include <limits>

#include "ops/normalization/normalization.h"

namespace gems::ops::normalization {

void softmax_reference(const Call& call) {
  const Tensor& input = call.tensor(0);
  const auto x = [&](const Dims& index) -> long double {
    return round_to(call.type, element(input, index)).to_double();
  };
  for_each_line(input.shape(), softmax_dims(call), [&](const Line& line) {
    long double peak = -std::numeric_limits<long double>::infinity();
    long double total = 0;
    line.for_each([&](const Dims& index) { peak = std::fmax(peak, x(index)); });
    line.for_each([&](const Dims& index) { total += std::exp(x(index) - peak); });
    line.for_each([&](const Dims& index) {
      set_element(*call.out, index, std::exp(x(index) - peak) / total);
    });
  });
}

void norm_reference(const Norm& norm, const Tensor& out) {
  const auto at = [](const Tensor* tensor, const Dims& index, double absent = 0) -> long double {
    return tensor ? element(*tensor, index).to_double() : absent;
  };
  for_each_line(out.shape(), norm.dims, [&](const Line& line) {
    long double count = 0;
    long double total = 0;
    line.for_each([&](const Dims& index) {
      ++count;
      total += at(&norm.input, index);
    });
    const long double mean = norm.centres ? total / count : 0;
    long double squares = 0;
    line.for_each([&](const Dims& index) {
      const long double deviation = at(&norm.input, index) - mean;
      squares += deviation * deviation;
    });
    const long double spread = std::sqrt(squares / count + norm.eps);
    line.for_each([&](const Dims& index) {
      const long double unit = (at(&norm.input, index) - mean) / spread;
      set_element(out, index, unit * at(norm.weight, index, 1) + at(norm.bias, index));
    });
  });
}

}  // namespace gems::ops::normalization
