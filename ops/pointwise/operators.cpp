#include <cmath>
#include <numbers>

#include "gems/ops.h"
#include "ops/pointwise/copy.h"
#include "ops/pointwise/generator.h"
#include "runtime/core/error.h"
#include "runtime/registry/registry.h"

namespace gems {
namespace ops::pointwise {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::sqrt2;
using tl::Values;

constexpr Formula kAdd{[](const Values& x) { return tl::multiply_add(x[2], x[1], x[0]); },
                       [](auto x) { return x[0] + x[2] * x[1]; }};

constexpr Formula kMul{[](const Values& x) { return x[0] * x[1]; },
                       [](auto x) { return x[0] * x[1]; }};

constexpr Formula kSilu{[](const Values& x) { return x[0] / (1 + tl::exp(-x[0])); },
                        [](const double* x) { return x[0] / (1 + std::exp(-x[0])); }};

constexpr Formula kGelu{[](const Values& x) {
                          const tl::Value half = 0.5 * x[0];
                          return tl::multiply_add(half, tl::erf(x[0] * (1 / sqrt2)), half);
                        },
                        [](const double* x) { return 0.5 * x[0] * std::erfc(-x[0] / sqrt2); }};

// (1 + tanh(u)) / 2 is sigmoid(2u), which is quicker and does not cancel.
constexpr double kScale = sqrt2 * inv_sqrtpi;
constexpr double kCubic = 0.044715;
constexpr Formula kTanhGelu{
    [](const Values& x) {
      const tl::Value slope = tl::multiply_add(x[0] * x[0], -2 * kScale * kCubic, -2 * kScale);
      return x[0] / (1 + tl::exp(slope * x[0]));
    },
    [](const double* x) {
      return 0.5 * x[0] * (1 + std::tanh(kScale * (x[0] + kCubic * std::pow(x[0], 3))));
    }};

Formula gelu_formula(const Call& call) {
  const std::string_view approximate = call.text(1);
  if (approximate == "none") return kGelu;
  if (approximate == "tanh") return kTanhGelu;
  fail(ErrorCode::usage, "[gelu] approximate is '{}', but must be none or tanh.", approximate);
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): the generated list of families calls it.
void install(Registry& registry) {
  registry.define(
      generate("add(Tensor|Scalar input, Tensor|Scalar other, *, Scalar alpha=1) -> Tensor", kAdd));
  registry.define(generate("mul(Tensor|Scalar input, Tensor|Scalar other) -> Tensor", kMul));
  registry.define(generate("silu(Tensor input) -> Tensor", kSilu));
  registry.define(
      generate(R"(gelu(Tensor input, str approximate="none") -> Tensor)", gelu_formula));
  registry.define(copy_operator());
}

}  // namespace ops::pointwise

namespace {

constinit const Builtin add_op("add");
constinit const Builtin mul_op("mul");
constinit const Builtin gelu_op("gelu");
constinit const Builtin silu_op("silu");
constinit const Builtin copy_op("copy");

}  // namespace

Tensor add(const Operand& input, const Operand& other, Scalar alpha) {
  return add_op({input, other, alpha});
}
void add_out(const Tensor& out, const Operand& input, const Operand& other, Scalar alpha) {
  add_op.into(out, {input, other, alpha});
}

Tensor mul(const Operand& input, const Operand& other) { return mul_op({input, other}); }
void mul_out(const Tensor& out, const Operand& input, const Operand& other) {
  mul_op.into(out, {input, other});
}

Tensor gelu(const Tensor& input, std::string_view approximate) {
  return gelu_op({input, approximate});
}
void gelu_out(const Tensor& out, const Tensor& input, std::string_view approximate) {
  gelu_op.into(out, {input, approximate});
}

Tensor silu(const Tensor& input) { return silu_op({input}); }
void silu_out(const Tensor& out, const Tensor& input) { silu_op.into(out, {input}); }

Tensor copy(const Tensor& input, std::optional<DType> dtype) { return copy_op({input, {}, dtype}); }
void copy_out(const Tensor& out, const Tensor& input) { copy_op.into(out, {input, {}, {}}); }

}  // namespace gems
