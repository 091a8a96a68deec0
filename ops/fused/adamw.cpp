// Loshchilov and Hutter, "Decoupled weight decay regularization" (2019).

#include "gems/tl/math.h"
#include "ops/common/map.h"
#include "ops/common/reference.h"
#include "ops/fused/fused.h"

namespace gems::ops::fused {
namespace {

using tl::Value;
using tl::Values;

enum Parameter : std::uint8_t {
  param,
  grad,
  exp_avg,
  exp_avg_sq,
  step,
  lr,
  beta1,
  beta2,
  eps,
  weight_decay,
  max_exp_avg_sq,
  maximize
};

Results prepare(const Call& call) {
  const Tensor& weights = call.tensor(param);
  for (const auto& [i, name] : {std::pair(param, "param"),
                                {grad, "grad"},
                                {exp_avg, "exp_avg"},
                                {exp_avg_sq, "exp_avg_sq"},
                                {max_exp_avg_sq, "max_exp_avg_sq"}}) {
    if (const Tensor* tensor = call.optional_tensor(i)) {
      require_real(call, name, tensor->dtype());
      require_shape(call, name, *tensor, weights.shape());
    }
  }
  require_within(call, "step", call.real(step), 1, INFINITY);
  for (const auto& [i, name] : {std::pair(lr, "lr"), {eps, "eps"}, {weight_decay, "weight_decay"}})
    require_within(call, name, call.real(i), 0, INFINITY);
  for (const auto& [i, name] : {std::pair(beta1, "beta1"), {beta2, "beta2"}}) {
    if (const double beta = call.real(i); std::isnan(beta) || beta < 0 || beta >= 1)
      refuse(call, "{} is {}, but must be from 0 to below 1.", name, call.real(i));
  }
  return {};
}

/// What a moving mean that started at 0 is short of.
double correction(const Call& call, Parameter beta) {
  return 1 - std::pow(call.real(beta), call.real(step));
}

Values update(const Values& x) {
  const auto& [weight, gradient, mean, square, sign, share1, keep2, share2, decay, rate, gain2,
               epsilon] =
      std::tie(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11]);
  const Value g = gradient * sign;
  const Value next_mean = mean + (g - mean) * share1;
  const Value next_square = square * keep2 + share2 * g * g;
  const Value largest =
      x.size() > 12 ? tl::maximum(x[12], next_square, tl::Nan::propagate) : next_square;
  return {weight * decay - rate * (next_mean / (tl::sqrt(largest) * gain2 + epsilon)), next_mean,
          next_square, largest};
}

void generic(const Call& call, const tl::Launcher& launcher) {
  const DType type = widened(call.type);
  Inputs inputs;
  for (const Parameter i : {param, grad, exp_avg, exp_avg_sq})
    inputs.push_back({call.tensor(i), type});
  for (const double number :
       {call.flag(maximize) ? -1.0 : 1.0, 1 - call.real(beta1), call.real(beta2),
        1 - call.real(beta2), 1 - call.real(lr) * call.real(weight_decay),
        call.real(lr) / correction(call, beta1), 1 / std::sqrt(correction(call, beta2)),
        call.real(eps)}) {
    inputs.push_back({number, type});
  }
  Outs outs{&call.tensor(param), &call.tensor(exp_avg), &call.tensor(exp_avg_sq)};
  if (const Tensor* largest = call.optional_tensor(max_exp_avg_sq)) {
    inputs.push_back({*largest, type});
    outs.push_back(largest);
  }
  map(call, launcher, outs, inputs, {"update", update});
}

void reference(const Call& call) {
  set_each(call.tensor(param), [&](const Dims& index) {
    const auto at = [&](Parameter i) { return real(call.tensor(i), index).value(); };
    const auto set = [&](Parameter i, long double value) {
      set_element(call.tensor(i), index, value);
      return value;
    };
    const long double g = call.flag(maximize) ? -at(grad) : at(grad);
    const long double mean =
        set(exp_avg, call.real(beta1) * at(exp_avg) + (1 - call.real(beta1)) * g);
    long double square =
        set(exp_avg_sq, call.real(beta2) * at(exp_avg_sq) + (1 - call.real(beta2)) * g * g);
    if (call.optional_tensor(max_exp_avg_sq))
      square =
          set(max_exp_avg_sq, std::isnan(square) ? square : std::max(at(max_exp_avg_sq), square));
    const long double direction = mean / correction(call, beta1) /
                                  (std::sqrt(square / correction(call, beta2)) + call.real(eps));
    return at(param) - call.real(lr) * (call.real(weight_decay) * at(param) + direction);
  });
}

}  // namespace

Operator adamw_operator() {
  return {
      Schema("adamw_step(Tensor(a!) param, Tensor grad, Tensor(b!) exp_avg, Tensor(c!) exp_avg_sq, "
             "int step, float lr=0.001, float beta1=0.9, "
             "float beta2=0.999, float eps=1e-08, float weight_decay=0.01, *, Tensor(d!)? "
             "max_exp_avg_sq=None, bool maximize=False) -> ()"),
      "One step of AdamW, in place. Steps count from 1, and with `max_exp_avg_sq` it is AMSGrad.",
      prepare, generic, reference};
}

}  // namespace gems::ops::fused
