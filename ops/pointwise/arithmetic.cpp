#include "ops/pointwise/generator.h"

namespace gems::ops::pointwise {
namespace {

using tl::Nan;
using tl::where;

constexpr Formula kAdd{"add", [](const Values& x) { return tl::multiply_add(x[2], x[1], x[0]); },
                       [](auto x) { return x[0] + x[2] * x[1]; }};

constexpr Formula kSub{"sub", [](const Values& x) { return tl::multiply_add(-x[2], x[1], x[0]); },
                       [](auto x) { return x[0] - x[2] * x[1]; }};

Chooser subtraction(bool is_reversed) {
  return [=](const Call& call, DType /*type*/, Operands& operands) {
    for (const Argument& operand : std::span(operands).first(2)) {
      require_number(call, "An operand",
                     operand.tensor() ? operand.tensor()->dtype() : operand.number()->dtype());
    }
    if (is_reversed) std::swap(operands[0], operands[1]);
    return kSub;
  };
}

constexpr Formula kMul{"mul", [](const Values& x) { return x[0] * x[1]; },
                       [](auto x) { return x[0] * x[1]; }};

// Division.

/// With the sign of `a`.
Value cut_remainder(const Value& a, const Value& b) {
  if (is_floating(a.type())) return tl::libdevice("fmod", {a, b});
  return where(b == -1, 0, a % b);  // The least integer has no quotient by -1.
}
Value cut_quotient(const Value& a, const Value& b) {
  if (is_floating(a.type())) return tl::libdevice("trunc", {tl::div_rn(a, b)});
  return where(b == -1, -a, a / b);
}
/// Whether cutting toward zero has gone up.
Value went_up(const Value& remainder, const Value& b) {
  return (remainder != 0) & ((remainder < 0) != (b < 0));
}

Value floor_quotient(const Value& a, const Value& b) {
  const Value remainder = cut_remainder(a, b);
  if (!is_floating(a.type())) return cut_quotient(a, b) - went_up(remainder, b);
  // The rounded quotient may be a whole number that the true one is just below.
  const Value whole = tl::libdevice("rint", {tl::div_rn(a - remainder, b)}) - went_up(remainder, b);
  return where(b == 0, a / b, where(whole == 0, tl::libdevice("copysign", {whole, a / b}), whole));
}

template <class T>
T floor_remainder(T cut, T b) {
  return cut != 0 && (cut < 0) != (b < 0) ? cut + b : cut;
}

constexpr unsigned kOfDivision = refuses_bool | divides;

constexpr Formula kDiv{"div", [](const Values& x) { return tl::div_rn(x[0], x[1]); },
                       [](Reals x) { return x[0] / x[1]; }, gives_reals};

constexpr Formula kCutDiv{"cut_div", [](const Values& x) { return cut_quotient(x[0], x[1]); },
                          [](Reals x) { return std::trunc(x[0] / x[1]); },
                          [](Integers x) { return x[0] / x[1]; }, kOfDivision};

constexpr Formula kFloorDiv{
    "floor_div", [](const Values& x) { return floor_quotient(x[0], x[1]); },
    [](Reals x) {
      const double cut = std::fmod(x[0], x[1]);
      return x[1] == 0 ? x[0] / x[1]
                       : std::round((x[0] - cut) / x[1]) -
                             (floor_remainder(cut, x[1]) != cut && !std::isnan(cut) ? 1 : 0);
    },
    [](Integers x) { return (x[0] - floor_remainder(x[0] % x[1], x[1])) / x[1]; }, kOfDivision};

Formula division(const Call& call, DType /*type*/, Operands& /*operands*/) {
  if (call.arguments[2].is_none()) return kDiv;
  return word_at(call, 2, "rounding_mode", {"trunc", "floor"}) == 0 ? kCutDiv : kFloorDiv;
}

constexpr Formula kFmod{"fmod", [](const Values& x) { return cut_remainder(x[0], x[1]); },
                        [](Reals x) { return std::fmod(x[0], x[1]); },
                        [](Integers x) { return x[0] % x[1]; }, kOfDivision | rounds_numbers};

constexpr Formula kRemainder{"remainder",
                             [](const Values& x) {
                               const Value cut = cut_remainder(x[0], x[1]);
                               return where(went_up(cut, x[1]), cut + x[1], cut);
                             },
                             [](Reals x) { return floor_remainder(std::fmod(x[0], x[1]), x[1]); },
                             [](Integers x) { return floor_remainder(x[0] % x[1], x[1]); },
                             kOfDivision | rounds_numbers};

// Powers.

Value whole_power(const Value& base, const Value& exponent) {
  Value power = (base & exponent & 0) + 1;
  Value square = base * power;
  for (const Value& bit : tl::range(0, 8 * size_of(base.type()) - 1, 1, {power, square})) {
    power = where((exponent >> bit & 1) == 1, power * square, power);
    square *= square;
  }
  return where((exponent >= 0) | (base == 1) | (base == -1), power, 0);
}

constexpr Formula kPow{"pow",
                       [](const Values& x) {
                         return is_floating(x[0].type()) ? tl::libdevice("pow", {x[0], x[1]})
                                                         : whole_power(x[0], x[1]);
                       },
                       [](Reals x) { return std::pow(x[0], x[1]); },
                       [](Integers x) {
                         std::uint64_t power = x[1] >= 0 || x[0] == 1 || x[0] == -1 ? 1 : 0;
                         for (int bit = 62; bit >= 0; --bit)
                           power *= power *
                                    ((x[1] >> bit & 1) == 1 ? static_cast<std::uint64_t>(x[0]) : 1);
                         return x[1] >= 0 || x[0] == 1 || x[0] == -1 ? power : 0;
                       },
                       refuses_bool};

/// The exponents that PyTorch takes a short way for, which also decides what -0 and -inf give.
constexpr std::array<std::pair<double, Formula>, 6> kShortPowers{{
    {2,
     {"square", [](const Values& x) { return x[0] * x[0]; }, [](auto x) { return x[0] * x[0]; }}},
    {3,
     {"cube", [](const Values& x) { return x[0] * x[0] * x[0]; },
      [](Reals x) { return std::pow(x[0], 3); }}},
    {-1,
     {"reciprocal", [](const Values& x) { return 1 / x[0]; }, [](Reals x) { return 1 / x[0]; }}},
    {-2,
     {"reciprocal_square", [](const Values& x) { return 1 / (x[0] * x[0]); },
      [](Reals x) { return std::pow(x[0], -2); }}},
    {0.5,
     {"sqrt", [](const Values& x) { return tl::sqrt(x[0]); },
      [](Reals x) { return std::sqrt(x[0]); }}},
    {-0.5,
     {"rsqrt", [](const Values& x) { return tl::rsqrt(x[0]); },
      [](Reals x) { return 1 / std::sqrt(x[0]); }}},
}};

Formula power(const Call& call, DType type, Operands& /*operands*/) {
  const Scalar* exponent = call.arguments[1].number();
  if (!exponent) return kPow;
  if (!is_floating(type)) {
    if (exponent->to_int() < 0)
      refuse(call, "The exponent is {}, and integers have no negative powers. Cast the input.",
             exponent->to_int());
    require_fit(call, "The exponent", *exponent, type);
    return kPow;
  }
  const auto* found =
      std::ranges::find(kShortPowers, exponent->to_double(), &std::pair<double, Formula>::first);
  return found == kShortPowers.end() ? kPow : found->second;
}

// Bounds, through which a NaN goes.

template <class T>
T larger(T a, T b) {
  return a > b || a != a ? a : b;  // NOLINT(misc-redundant-expression)
}
template <class T>
T smaller(T a, T b) {
  return a < b || a != a ? a : b;  // NOLINT(misc-redundant-expression)
}

constexpr Formula kMaximum{"maximum",
                           [](const Values& x) { return tl::maximum(x[0], x[1], Nan::propagate); },
                           [](auto x) { return larger(x[0], x[1]); }};
constexpr Formula kMinimum{"minimum",
                           [](const Values& x) { return tl::minimum(x[0], x[1], Nan::propagate); },
                           [](auto x) { return smaller(x[0], x[1]); }};
constexpr Formula kClamp{
    "clamp", [](const Values& x) { return tl::clamp(x[0], x[1], x[2], Nan::propagate); },
    [](auto x) { return smaller(larger(x[0], x[1]), x[2]); }};

Formula clamping(const Call& call, DType type, Operands& operands) {
  if (operands.size() == 1) refuse(call, "min and max are both None. Give one or both.");
  for (const Argument& bound : operands) {
    if (bound.number() && !is_floating(type)) require_fit(call, "A bound", *bound.number(), type);
  }
  return operands.size() == 3 ? kClamp : call.arguments[2].is_none() ? kMaximum : kMinimum;
}

// The rest.

/// From the nearer end, so that the weights 0 and 1 give the ends themselves.
constexpr Formula kLerp{"lerp",
                        [](const Values& x) {
                          const Value is_early = tl::abs(x[2]) < 0.5;
                          return tl::multiply_add(where(is_early, x[2], x[2] - 1), x[1] - x[0],
                                                  where(is_early, x[0], x[1]));
                        },
                        [](Reals x) {
                          return std::abs(x[2]) < 0.5 ? x[0] + x[2] * (x[1] - x[0])
                                                      : x[1] - (1 - x[2]) * (x[1] - x[0]);
                        }};

constexpr Formula kAddcmul{
    "addcmul", [](const Values& x) { return tl::multiply_add(x[3] * x[1], x[2], x[0]); },
    [](Reals x) { return x[0] + x[3] * x[1] * x[2]; },
    [](Integers x) { return x[0] + static_cast<std::int64_t>(x[3] * x[1]) * x[2]; }, refuses_bool};

constexpr Formula kAddcdiv{"addcdiv",
                           [](const Values& x) { return x[0] + tl::div_rn(x[3] * x[1], x[2]); },
                           [](Reals x) { return x[0] + x[3] * x[1] / x[2]; }};

constexpr Formula kAtan2{"atan2",
                         [](const Values& x) { return tl::libdevice("atan2", {x[0], x[1]}); },
                         [](Reals x) { return std::atan2(x[0], x[1]); }, gives_reals};

}  // namespace

void define_arithmetic(const Family& define) {
  define(from_formula("add(Tensor|Scalar input, Tensor|Scalar other, *, Scalar alpha=1) -> Tensor",
                      "`input + alpha * other`. Integers wrap, and on booleans it is or.", kAdd));
  define(from_formula("sub(Tensor|Scalar input, Tensor|Scalar other, *, Scalar alpha=1) -> Tensor",
                      "`input - alpha * other`, of numbers.", subtraction(false)));
  define(from_formula("rsub(Tensor|Scalar input, Tensor|Scalar other, *, Scalar alpha=1) -> Tensor",
                      "`other - alpha * input`, of numbers.", subtraction(true)));
  define(from_formula("mul(Tensor|Scalar input, Tensor|Scalar other) -> Tensor",
                      "`input * other`. Integers wrap, and on booleans it is and.", kMul));
  define(from_formula(
      "div(Tensor|Scalar input, Tensor|Scalar other, *, str? rounding_mode=None) -> Tensor",
      R"(`input / other`, as a real; or in the operands' type, rounded by "trunc" or "floor".)",
      division));
  define(from_formula("floor_divide(Tensor|Scalar input, Tensor|Scalar other) -> Tensor",
                      "`input / other`, rounded down. To divide integers by 0 is an error.",
                      kFloorDiv));
  define(from_formula("remainder(Tensor|Scalar input, Tensor|Scalar other) -> Tensor",
                      "What is left of `input / other`, with the sign of `other`.", kRemainder));
  define(from_formula("fmod(Tensor|Scalar input, Tensor|Scalar other) -> Tensor",
                      "What is left of `input / other`, with the sign of `input`.", kFmod));
  define(from_formula("pow(Tensor|Scalar input, Tensor|Scalar exponent) -> Tensor",
                      "`input` to the power of `exponent`.", power));
  define(from_formula("maximum(Tensor|Scalar input, Tensor|Scalar other) -> Tensor",
                      "The larger, or NaN if either is.", kMaximum));
  define(from_formula("minimum(Tensor|Scalar input, Tensor|Scalar other) -> Tensor",
                      "The smaller, or NaN if either is.", kMinimum));
  define(from_formula(
      "clamp(Tensor input, Tensor|Scalar? min=None, Tensor|Scalar? max=None) -> Tensor",
      "`minimum(maximum(input, min), max)`. One of the bounds may be left out.", clamping));
  define(from_formula("lerp(Tensor input, Tensor end, Tensor|Scalar weight) -> Tensor",
                      "`input + weight * (end - input)`, of reals.", kLerp));
  define(from_formula(
      "addcmul(Tensor input, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor",
      "`input + value * tensor1 * tensor2`.", kAddcmul));
  define(from_formula(
      "addcdiv(Tensor input, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor",
      "`input + value * tensor1 / tensor2`, of reals.", kAddcdiv));
  define(from_formula("atan2(Tensor|Scalar input, Tensor|Scalar other) -> Tensor",
                      "The angle of the point whose y is `input` and whose x is `other`.", kAtan2));
}

}  // namespace gems::ops::pointwise
