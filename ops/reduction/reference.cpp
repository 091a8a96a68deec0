#include "ops/common/reference.h"

#include <cmath>

#include "ops/reduction/reduction.h"

namespace gems::ops::reduction {
namespace {

template <class Fold>
void fold_lines(const Call& call, Fold fold) {
  const Reduction reduction(call);
  const Tensor out = reduction.with_all_dims(*call.out);
  for_each_line(reduction.input.shape(), reduction.dims,
                [&](const Line& line) { set_element(out, line.start(), fold(line)); });
}

struct Peak {
  Scalar value = 0;
  std::int64_t position = 0;

  Peak(const Tensor& input, const Line& line) {
    std::int64_t seen = 0;
    line.for_each([&](const Dims& index) {
      const Scalar next = element(input, index);
      if (seen == 0 || is_beaten_by(next)) {
        value = next;
        position = seen;
      }
      ++seen;
    });
  }

  bool is_beaten_by(Scalar next) const {
    if (value.dtype() != DType::f64) return next.to_int() > value.to_int();
    return !std::isnan(value.to_double()) && !(next.to_double() <= value.to_double());
  }
};

}  // namespace

void sum_reference(const Call& call) {
  fold_lines(call, [&](const Line& line) {
    long double real = 0;
    std::uint64_t integer = 0;
    line.for_each([&](const Dims& index) {
      const Scalar term = round_to(call.type, element(call.tensor(0), index));
      real += term.to_double();
      integer += term.to_int();
    });
    return is_floating(call.type) ? Scalar(real) : Scalar(integer);
  });
}

void amax_reference(const Call& call) {
  fold_lines(call, [&](const Line& line) { return Peak(call.tensor(0), line).value; });
}

void argmax_reference(const Call& call) {
  fold_lines(call, [&](const Line& line) { return Peak(call.tensor(0), line).position; });
}

}  // namespace gems::ops::reduction
