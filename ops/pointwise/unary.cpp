#include <cfloat>

#include "ops/pointwise/generator.h"

namespace gems::ops::pointwise {
namespace {

using tl::where;

constexpr Formula kSame{"same", [](const Values& x) { return x[0]; }, [](auto x) { return x[0]; }};

/// A rounding, which leaves integers as they are.
Chooser rounding(const Formula& of_reals) {
  return [=](const Call& call, DType type, Operands& /*operands*/) {
    require_number(call, "The input", type);
    return is_floating(type) ? of_reals : kSame;
  };
}

Value rint(const Value& x) { return tl::libdevice("rint", {x}); }

Formula round_formula(const Call& call, DType type, Operands& operands) {
  const double decimals = call.real(1);
  if (decimals == 0) {
    return rounding({"rint", [](const Values& x) { return rint(x[0]); },
                     [](Reals x) { return std::nearbyint(x[0]); }})(call, type, operands);
  }
  operands.push_back(std::pow(10, std::abs(decimals)));
  if (decimals > 0) {
    return {"round_decimals", [](const Values& x) { return tl::div_rn(rint(x[0] * x[1]), x[1]); },
            [](Reals x) { return std::nearbyint(x[0] * x[1]) / x[1]; }};
  }
  return {"round_tens", [](const Values& x) { return rint(tl::div_rn(x[0], x[1])) * x[1]; },
          [](Reals x) { return std::nearbyint(x[0] / x[1]) * x[1]; }};
}

Formula nan_to_num_formula(const Call& call, DType type, Operands& operands) {
  if (!is_floating(type)) return kSame;
  const double most = type == DType::f16    ? 65504
                      : type == DType::bf16 ? 0x1.fep127
                      : type == DType::f32  ? FLT_MAX
                                            : DBL_MAX;
  for (const double otherwise : {0.0, most, -most}) {
    operands.push_back(call.optional_number(operands.size()).value_or(otherwise));
  }
  return {"nan_to_num",
          [](const Values& x) {
            return where(x[0] == x[0],
                         where(x[0] == tl::inf, x[2], where(x[0] == -tl::inf, x[3], x[0])), x[1]);
          },
          [](Reals x) {
            return std::isfinite(x[0]) ? x[0] : std::isnan(x[0]) ? x[1] : x[x[0] > 0 ? 2 : 3];
          },
          rounds_numbers};
}

}  // namespace

void define_unary(const Family& define) {
  const auto unary = [&](std::string_view name, std::string_view summary, const auto& formula) {
    define(from_formula(fmt::format("{}(Tensor input) -> Tensor", name), summary, formula));
  };
  const auto function = [&](const char* name, std::string_view summary, auto kernel, auto plain) {
    unary(name, summary, Formula(name, kernel, plain, gives_reals));
  };
  unary("neg", "`-input`.",
        Formula(
            "neg", [](const Values& x) { return -x[0]; }, [](auto x) { return -x[0]; },
            refuses_bool));
  unary("abs", "The magnitude.",
        Formula(
            "abs", [](const Values& x) { return tl::abs(x[0]); },
            [](auto x) { return x[0] <= 0 ? 0 - x[0] : x[0]; }, refuses_bool));
  unary("sign", "1, -1 or 0, which a NaN gives too.",
        Formula(
            "sign", [](const Values& x) { return (x[0] > 0).to(x[0].type()) - (x[0] < 0); },
            [](auto x) { return x[0] > 0   ? 1
                                : x[0] < 0 ? -1
                                           : 0; }));

  function(
      "reciprocal", "`1 / input`.", [](const Values& x) { return tl::div_rn(1, x[0]); },
      [](Reals x) { return 1 / x[0]; });
  function(
      "sqrt", "The square root.", [](const Values& x) { return tl::sqrt_rn(x[0]); },
      [](Reals x) { return std::sqrt(x[0]); });
  function(
      "rsqrt", "`1 / sqrt(input)`.", [](const Values& x) { return tl::rsqrt(x[0]); },
      [](Reals x) { return 1 / std::sqrt(x[0]); });
  function(
      "exp", "e to the power of `input`.", [](const Values& x) { return tl::exp(x[0]); },
      [](Reals x) { return std::exp(x[0]); });
  function(
      "exp2", "2 to the power of `input`.", [](const Values& x) { return tl::exp2(x[0]); },
      [](Reals x) { return std::exp2(x[0]); });
  function(
      "expm1", "`exp(input) - 1`, also near 0.",
      [](const Values& x) { return tl::libdevice("expm1", {x[0]}); },
      [](Reals x) { return std::expm1(x[0]); });
  function(
      "log", "The natural logarithm.", [](const Values& x) { return tl::log(x[0]); },
      [](Reals x) { return std::log(x[0]); });
  function(
      "log2", "The logarithm to base 2.", [](const Values& x) { return tl::log2(x[0]); },
      [](Reals x) { return std::log2(x[0]); });
  function(
      "log1p", "`log(1 + input)`, also near 0.",
      [](const Values& x) { return tl::libdevice("log1p", {x[0]}); },
      [](Reals x) { return std::log1p(x[0]); });
  function(
      "sin", "The sine.", [](const Values& x) { return tl::sin(x[0]); },
      [](Reals x) { return std::sin(x[0]); });
  function(
      "cos", "The cosine.", [](const Values& x) { return tl::cos(x[0]); },
      [](Reals x) { return std::cos(x[0]); });
  function(
      "tan", "The tangent.", [](const Values& x) { return tl::libdevice("tan", {x[0]}); },
      [](Reals x) { return std::tan(x[0]); });
  function(
      "erf", "The error function.", [](const Values& x) { return tl::erf(x[0]); },
      [](Reals x) { return std::erf(x[0]); });

  unary("floor", "Rounds down.",
        rounding({"floor", [](const Values& x) { return tl::floor(x[0]); },
                  [](Reals x) { return std::floor(x[0]); }}));
  unary("ceil", "Rounds up.",
        rounding({"ceil", [](const Values& x) { return tl::ceil(x[0]); },
                  [](Reals x) { return std::ceil(x[0]); }}));
  unary("trunc", "Rounds toward zero.",
        rounding({"trunc", [](const Values& x) { return tl::libdevice("trunc", {x[0]}); },
                  [](Reals x) { return std::trunc(x[0]); }}));
  define(from_formula("round(Tensor input, *, int decimals=0) -> Tensor",
                      "Rounds to so many decimals, and a half to even.", round_formula));
  define(from_formula(
      "nan_to_num(Tensor input, float? nan=None, float? posinf=None, float? neginf=None) -> Tensor",
      "Replaces NaN and the infinities: by default with 0, and the type's largest numbers.",
      nan_to_num_formula));
}

}  // namespace gems::ops::pointwise
