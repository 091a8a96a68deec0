// In a backward formula, x[0] is the gradient.

#include "ops/pointwise/activations.h"

#include <numbers>

namespace gems::ops::pointwise {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::sqrt2;
using tl::where;

constexpr double kScale = sqrt2 * inv_sqrtpi;
constexpr double kCubic = 0.044715;

double plain_sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
/// The slope of the sigmoid, which `s * (1 - s)` would lose where s is near 1.
Value bell(const Value& x) {
  const Value small = tl::exp(-tl::abs(x));
  return small / ((1 + small) * (1 + small));
}

constexpr Formula kRelu{"relu", [](const Values& x) { return where(x[0] < 0, 0, x[0]); },
                        [](auto x) { return x[0] < 0 ? 0 : x[0]; }, refuses_bool};
constexpr Formula kReluBack{"relu_back", [](const Values& x) { return where(x[1] <= 0, 0, x[0]); },
                            [](auto x) { return x[1] <= 0 ? 0 : x[0]; }, refuses_bool};

constexpr Formula kLeaky{"leaky",
                         [](const Values& x) { return where(x[0] > 0, x[0], x[0] * x[1]); },
                         [](Reals x) { return x[0] * (x[0] > 0 ? 1 : x[1]); }};
constexpr Formula kLeakyBack{"leaky_back",
                             [](const Values& x) { return where(x[1] > 0, x[0], x[0] * x[2]); },
                             [](Reals x) { return x[0] * (x[1] > 0 ? 1 : x[2]); }};

Formula gelu_formula(const Call& call, DType /*type*/, Operands& /*operands*/) {
  if (wants_tanh(call, 1)) {
    return {"tanh_gelu", [](const Values& x) { return tanh_gelu(x[0]); },
            [](Reals x) { return plain_tanh_gelu(x[0]); }};
  }
  return {"gelu", [](const Values& x) { return gelu(x[0]); },
          [](Reals x) { return plain_gelu(x[0]); }};
}

constexpr Formula kGeluBack{
    "gelu_back",
    [](const Values& x) {
      const Value density = tl::exp(-0.5 * x[1] * x[1]) * (kScale / 2);
      return x[0] * (0.5 + 0.5 * tl::erf(x[1] * (1 / sqrt2)) + x[1] * density);
    },
    [](Reals x) {
      return x[0] * (std::erfc(-x[1] / sqrt2) + x[1] * kScale * std::exp(-x[1] * x[1] / 2)) / 2;
    }};

constexpr Formula kTanhGeluBack{
    "tanh_gelu_back",
    [](const Values& x) {
      const Value square =
          tl::minimum(x[1] * x[1], 1e6);  // Long before it overflows, the bell is 0.
      const Value inner = (2 * kScale * kCubic * square + 2 * kScale) * x[1];
      return x[0] * (tl::sigmoid(inner) +
                     x[1] * bell(inner) * (6 * kScale * kCubic * square + 2 * kScale));
    },
    [](Reals x) {
      const double t = std::tanh(kScale * (x[1] + kCubic * std::pow(x[1], 3)));
      return x[0] * (1 + t + x[1] * (1 - t * t) * kScale * (1 + 3.0L * kCubic * x[1] * x[1])) / 2;
    }};

constexpr Formula kSilu{"silu", [](const Values& x) { return silu(x[0]); },
                        [](Reals x) { return plain_silu(x[0]); }};
constexpr Formula kSiluBack{
    "silu_back", [](const Values& x) { return x[0] * (tl::sigmoid(x[1]) + x[1] * bell(x[1])); },
    [](Reals x) { return x[0] * plain_sigmoid(x[1]) * (1 + x[1] * plain_sigmoid(-x[1])); }};

constexpr Formula kSigmoid{"sigmoid", [](const Values& x) { return tl::sigmoid(x[0]); },
                           [](Reals x) { return plain_sigmoid(x[0]); }, gives_reals};
constexpr Formula kSigmoidBack{"sigmoid_back",
                               [](const Values& x) { return x[0] * (1 - x[1]) * x[1]; },
                               [](Reals x) { return x[0] * x[1] * (1 - x[1]); }};

constexpr Formula kTanh{"tanh", [](const Values& x) { return tl::tanh(x[0]); },
                        [](Reals x) { return std::tanh(x[0]); }, gives_reals};
constexpr Formula kTanhBack{"tanh_back",
                            [](const Values& x) { return x[0] * ((1 - x[1]) * (1 + x[1])); },
                            [](Reals x) { return x[0] * (1 - x[1] * x[1]); }};

constexpr Formula kSoftplus{
    "softplus",
    [](const Values& x) {
      const Value scaled = x[0] * x[1];
      const Value smooth =
          where(scaled > 0, scaled, 0) + tl::libdevice("log1p", {tl::exp(-tl::abs(scaled))});
      return where(scaled > x[2], x[0], smooth / x[1]);
    },
    [](Reals x) { return x[0] * x[1] > x[2] ? x[0] : std::log1p(std::exp(x[0] * x[1])) / x[1]; }};
constexpr Formula kSoftplusBack{
    "softplus_back",
    [](const Values& x) {
      return where(x[1] * x[2] > x[3], x[0], x[0] * tl::sigmoid(x[1] * x[2]));
    },
    [](Reals x) { return x[1] * x[2] > x[3] ? x[0] : x[0] * plain_sigmoid(x[1] * x[2]); }};

constexpr Formula kElu{
    "elu",
    [](const Values& x) {
      return x[2] * where(x[0] > 0, x[0], x[1] * tl::libdevice("expm1", {x[0] * x[3]}));
    },
    [](Reals x) { return x[0] > 0 ? x[2] * x[0] : x[2] * x[1] * std::expm1(x[0] * x[3]); }};

Formula elu_backward_formula(const Call& call, DType /*type*/, Operands& /*operands*/) {
  if (!call.flag(5)) {
    return {"elu_back",
            [](const Values& x) {
              return x[0] * x[3] * where(x[1] <= 0, x[2] * x[4] * tl::exp(x[1] * x[4]), 1);
            },
            [](Reals x) {
              return x[1] <= 0 ? x[0] * x[2] * x[3] * x[4] * std::exp(x[1] * x[4]) : x[0] * x[3];
            }};
  }
  if (call.real(2) < 0)
    refuse(call,
           "alpha is negative, so the result does not tell the input's sign. Give the input.");
  return {
      "elu_back_from_result",
      [](const Values& x) { return x[0] * where(x[1] <= 0, x[4] * (x[1] + x[2] * x[3]), x[3]); },
      [](Reals x) { return x[1] <= 0 ? x[0] * x[4] * (x[1] + x[2] * x[3]) : x[0] * x[3]; }};
}

}  // namespace

Value gelu(const Value& x) {
  const Value half = 0.5 * x;
  return tl::multiply_add(half, tl::erf(x * (1 / sqrt2)), half);
}

// (1 + tanh(u)) / 2 is sigmoid(2u), which is quicker and does not cancel.
Value tanh_gelu(const Value& x) {
  const Value slope = tl::multiply_add(x * x, -2 * kScale * kCubic, -2 * kScale);
  return x / (1 + tl::exp(slope * x));
}

double plain_gelu(double x) { return 0.5 * x * std::erfc(-x / sqrt2); }

double plain_tanh_gelu(double x) {
  return 0.5 * x * (1 + std::tanh(kScale * (x + kCubic * std::pow(x, 3))));
}

void define_activations(const Family& define) {
  define(from_formula("relu(Tensor input) -> Tensor", "`maximum(input, 0)`.", kRelu));
  define(from_formula("relu_backward(Tensor grad_output, Tensor input) -> Tensor",
                      "The gradient of relu. Its result can stand for `input`.", kReluBack));
  define(from_formula("leaky_relu(Tensor input, Scalar negative_slope=0.01) -> Tensor",
                      "`input`, times `negative_slope` where it is below 0.", kLeaky));
  define(from_formula(
      "leaky_relu_backward(Tensor grad_output, Tensor input, Scalar negative_slope=0.01) -> Tensor",
      "The gradient of leaky_relu.", kLeakyBack));
  define(from_formula(R"(gelu(Tensor input, str approximate="none") -> Tensor)",
                      R"(The Gaussian error linear unit; `approximate` is "none" or "tanh".)",
                      gelu_formula));
  define(from_formula(
      R"(gelu_backward(Tensor grad_output, Tensor input, str approximate="none") -> Tensor)",
      "The gradient of gelu.", [](const Call& call, DType, Operands&) {
        return wants_tanh(call, 2) ? kTanhGeluBack : kGeluBack;
      }));
  define(from_formula("silu(Tensor input) -> Tensor", "`input * sigmoid(input)`.", kSilu));
  define(from_formula("silu_backward(Tensor grad_output, Tensor input) -> Tensor",
                      "The gradient of silu.", kSiluBack));
  define(
      from_formula("sigmoid(Tensor input) -> Tensor output", "`1 / (1 + exp(-input))`.", kSigmoid));
  define(from_formula("sigmoid_backward(Tensor grad_output, Tensor output) -> Tensor",
                      "The gradient of sigmoid, from its result.", kSigmoidBack));
  define(from_formula("tanh(Tensor input) -> Tensor output", "The hyperbolic tangent.", kTanh));
  define(from_formula("tanh_backward(Tensor grad_output, Tensor output) -> Tensor",
                      "The gradient of tanh, from its result.", kTanhBack));
  define(from_formula(
      "softplus(Tensor input, Scalar beta=1, Scalar threshold=20) -> Tensor",
      "`log1p(exp(beta * input)) / beta`; `input` itself where that exponent is above `threshold`.",
      kSoftplus));
  define(
      from_formula("softplus_backward(Tensor grad_output, Tensor input, Scalar beta=1, Scalar "
                   "threshold=20) -> Tensor",
                   "The gradient of softplus.", kSoftplusBack));
  define(from_formula(
      "elu(Tensor input, Scalar alpha=1, Scalar scale=1, Scalar input_scale=1) -> Tensor",
      "`scale * input` above 0, and else `scale * alpha * expm1(input_scale * input)`.", kElu));
  define(
      from_formula("elu_backward(Tensor grad_output, Tensor input, Scalar alpha=1, Scalar scale=1, "
                   "Scalar input_scale=1, bool is_result=False) -> Tensor",
                   "The gradient of elu. With `is_result`, its result stands for `input`.",
                   elu_backward_formula));
}

}  // namespace gems::ops::pointwise
