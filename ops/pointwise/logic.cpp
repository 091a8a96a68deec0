#include "ops/pointwise/generator.h"

namespace gems::ops::pointwise {
namespace {

using tl::where;

/// For an operator that tiles and plain numbers spell alike.
template <class Operation>
constexpr Formula comparison() {
  return {"comparison", [](const Values& x) { return Operation()(x[0], x[1]); },
          [](auto x) { return Operation()(x[0], x[1]); }, gives_bool | rounds_numbers};
}
template <class Operation>
constexpr Formula on_bits(unsigned traits = 0) {
  return {"on_bits", [](const Values& x) { return Operation()(x[0], x[1]); },
          [](Integers x) { return Operation()(x[0], x[1]); }, traits};
}

constexpr Formula kNot{"not", [](const Values& x) { return x[0] == 0; },
                       [](Integers x) { return x[0] == 0; }, takes_truth};
constexpr Formula kInvert{"invert", [](const Values& x) { return ~x[0]; },
                          [](Integers x) { return ~x[0]; }};

// A shift by a negative count, or by the width or more, leaves nothing but the sign.

int last_bit(const Value& x) { return 8 * static_cast<int>(size_of(x.type())) - 1; }
Value is_short(const Value& count) { return (count >= 0) & (count <= last_bit(count)); }

constexpr Formula kLeftShift{
    "left_shift", [](const Values& x) { return where(is_short(x[1]), x[0] << x[1], 0); },
    [](Integers x) { return x[1] < 0 || x[1] > 63 ? 0 : x[0] * (Wide{1} << x[1]); }, refuses_bool};
constexpr Formula kRightShift{
    "right_shift",
    [](const Values& x) { return x[0] >> where(is_short(x[1]), x[1], last_bit(x[0])); },
    [](Integers x) { return x[0] >> (x[1] < 0 || x[1] > 63 ? 63 : x[1]); }, refuses_bool};

Value magnitude(const Value& x) {
  return is_floating(x.type()) ? tl::abs(x) : tl::full({}, 0, tl::f32);
}

// NOLINTBEGIN(misc-redundant-expression): a NaN is not equal to itself.
constexpr Formula kIsNan{"is_nan", [](const Values& x) { return x[0] != x[0]; },
                         [](auto x) { return std::isnan(static_cast<double>(x[0])); }, gives_bool};
// NOLINTEND(misc-redundant-expression)
constexpr Formula kIsInf{"is_inf", [](const Values& x) { return magnitude(x[0]) == tl::inf; },
                         [](auto x) { return std::isinf(static_cast<double>(x[0])); }, gives_bool};
constexpr Formula kIsFinite{"is_finite", [](const Values& x) { return magnitude(x[0]) < tl::inf; },
                            [](auto x) { return std::isfinite(static_cast<double>(x[0])); },
                            gives_bool};

void require_numbers_fit(const Call& call, const Operands& operands, DType type) {
  for (const Argument& operand : operands) {
    if (operand.number()) require_fit(call, "A value", *operand.number(), type);
  }
}

Formula where_formula(const Call& call, DType type, Operands& operands) {
  require_type(call, "condition", call.tensor(0), DType::boolean);
  require_numbers_fit(call, operands, type);
  return {"where", [](const Values& x) { return where(x[0] != 0, x[1], x[2]); },
          [](auto x) { return x[0] != 0 ? x[1] : x[2]; }, rounds_numbers};
}

Formula masked_fill_formula(const Call& call, DType /*type*/, Operands& operands) {
  require_type(call, "mask", call.tensor(1), DType::boolean);
  if (const Tensor* value = call.optional_tensor(2)) require_rank(call, "value", *value, 0, 0);
  require_numbers_fit(call, operands, call.tensor(0).dtype());
  return {"masked_fill", [](const Values& x) { return where(x[1] != 0, x[2], x[0]); },
          [](auto x) { return x[1] != 0 ? x[2] : x[0]; }, rounds_numbers | keeps_type};
}

}  // namespace

void define_logic(const Family& define) {
  const auto unary = [&](std::string_view name, std::string_view summary, const auto& formula) {
    define(from_formula(fmt::format("{}(Tensor input) -> Tensor", name), summary, formula));
  };
  const auto binary = [&](std::string_view name, std::string_view summary, const Formula& formula) {
    define(from_formula(fmt::format("{}(Tensor|Scalar input, Tensor|Scalar other) -> Tensor", name),
                        summary, formula));
  };
  binary("eq", "`input == other`.", comparison<std::equal_to<>>());
  binary("ne", "`input != other`.", comparison<std::not_equal_to<>>());
  binary("lt", "`input < other`.", comparison<std::less<>>());
  binary("le", "`input <= other`.", comparison<std::less_equal<>>());
  binary("gt", "`input > other`.", comparison<std::greater<>>());
  binary("ge", "`input >= other`.", comparison<std::greater_equal<>>());

  binary("logical_and", "Whether neither is 0.", on_bits<std::bit_and<>>(takes_truth));
  binary("logical_or", "Whether either is not 0.", on_bits<std::bit_or<>>(takes_truth));
  binary("logical_xor", "Whether just one is 0.", on_bits<std::bit_xor<>>(takes_truth));
  unary("logical_not", "Whether it is 0.", kNot);
  binary("bitwise_and", "The bits that both have.", on_bits<std::bit_and<>>());
  binary("bitwise_or", "The bits that either has.", on_bits<std::bit_or<>>());
  binary("bitwise_xor", "The bits that just one has.", on_bits<std::bit_xor<>>());
  unary("bitwise_not", "The bits that it lacks.",
        [](const Call&, DType type, Operands&) { return type == DType::boolean ? kNot : kInvert; });
  binary("bitwise_left_shift", "`input << other`; 0 for a count that is negative or too large.",
         kLeftShift);
  binary("bitwise_right_shift",
         "`input >> other`; only the sign for a count that is negative or too large.", kRightShift);

  unary("isnan", "Whether it is NaN.", kIsNan);
  unary("isinf", "Whether it is infinite.", kIsInf);
  unary("isfinite", "Whether it is neither NaN nor infinite.", kIsFinite);
  define(from_formula("where(Tensor condition, Tensor|Scalar input, Tensor|Scalar other) -> Tensor",
                      "`input` where `condition` is true, and else `other`.", where_formula));
  define(from_formula("masked_fill(Tensor input, Tensor mask, Tensor|Scalar value) -> Tensor",
                      "`input`, with `value` where `mask` is true.", masked_fill_formula));
}

}  // namespace gems::ops::pointwise
