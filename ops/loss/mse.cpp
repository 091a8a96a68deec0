#include "ops/common/fold.h"
#include "ops/common/promotion.h"
#include "ops/common/reference.h"
#include "ops/common/views.h"
#include "ops/loss/loss.h"

namespace gems::ops::loss {
namespace {

using tl::Values;

/// The shape and the type of the differences, of the two tensors from `first` on.
Result differences(const Call& call, std::size_t first) {
  Result result = broadcast_and_promote(call, call.arguments.subspan(first, 2));
  require_real(call, "The input", result.dtype);
  return result;
}

double divisor(const Call& call, std::size_t first) {
  const bool is_mean = reduction_at(call, first + 2) == Reduce::mean;
  return is_mean ? static_cast<double>(count_in(differences(call, first).shape, DimSet().set()))
                 : 1;
}

Result prepare(const Call& call) {
  Result result = differences(call, 0);
  const Reduce reduction = reduction_at(call, 2);
  if (reduction == Reduce::none) return result;
  if (std::ranges::count(result.shape, 0) > 0) result.filler = reduction == Reduce::mean ? NAN : 0;
  result.shape = {};
  return result;
}

void generic(const Call& call, const tl::Launcher& launcher) {
  const DType type = widened(call.type);
  const Tensor input = expanded(call.tensor(0), differences(call, 0).shape);
  const Inputs inputs{{input, type}, {call.tensor(1), type}};
  const Function square{"square", [](const Values& x) { return (x[0] - x[1]) * (x[0] - x[1]); }};
  if (reduction_at(call, 2) == Reduce::none) {
    map(call, launcher, {call.out}, inputs, square);
    return;
  }
  const Tensor out = padded_to(*call.out, input.shape().size());
  fold(call, launcher, {&out},
       {.inputs = inputs,
        .dims = DimSet().set(),
        .terms = square,
        .finish = {"mean", [](const Values& x) { return x[0] / x[1]; }},
        .extras = {{divisor(call, 0), type}}});
}

void reference(const Call& call) {
  const auto square = [&](const Dims& index) {
    const Real difference = real(call.tensor(0), index) - real(call.tensor(1), index);
    return difference * difference;
  };
  if (reduction_at(call, 2) == Reduce::none) {
    set_each(*call.out, square);
    return;
  }
  Sum total;
  for_each_index(differences(call, 0).shape, [&](const Dims& index) { total += square(index); });
  set_real(*call.out, {}, total / divisor(call, 0));
}

Result prepare_backward(const Call& call) {
  Result result = differences(call, 1);
  require_real(call, "grad_output", call.tensor(0).dtype());
  require_fit(call, "grad_output", call.tensor(0),
              reduction_at(call, 3) == Reduce::none ? result.shape : Dims());
  return result;
}

void gradient_generic(const Call& call, const tl::Launcher& launcher) {
  const DType type = widened(call.type);
  map(call, launcher, {call.out},
      {{call.tensor(0), type},
       {call.tensor(1), type},
       {call.tensor(2), type},
       {2 / divisor(call, 1), type}},
      {"gradient", [](const Values& x) { return (x[1] - x[2]) * x[3] * x[0]; }});
}

void gradient_reference(const Call& call) {
  const double count = divisor(call, 1);
  set_each(*call.out, [&](const Dims& index) {
    return 2 * (real(call.tensor(1), index) - real(call.tensor(2), index)) *
           real(call.tensor(0), index) / count;
  });
}

}  // namespace

void define_mse(const Family& define) {
  define({Schema(R"(mse_loss(Tensor input, Tensor target, *, str reduction="mean") -> Tensor)"),
          "The squares of the differences.", prepare, generic, reference});
  define(
      {Schema(
           R"(mse_loss_backward(Tensor grad_output, Tensor input, Tensor target, *, str reduction="mean") -> Tensor)"),
       "The gradient of mse_loss along `input`.", prepare_backward, gradient_generic,
       gradient_reference, InPlace::on_any});
}

}  // namespace gems::ops::loss
