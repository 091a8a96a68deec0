#include <cfloat>
#include <numbers>

#include "gems/tl/math.h"
#include "ops/common/promotion.h"
#include "ops/common/verify.h"
#include "ops/random/random.h"

namespace gems::ops::random {
namespace {

using tl::Value;
using tl::Values;

Result real_result(const Call& call, const Dims& shape, std::size_t dtype,
                   DType otherwise = DType::f32) {
  const Tensor model = Tensor::placeholder(shape, result_type(call, dtype, otherwise));
  require_real(call, "The result", model.dtype());
  return like(model);
}

double value_at(const Argument& operand, const Dims& index) {
  return (operand.tensor() ? element(*operand.tensor(), index) : *operand.number()).to_double();
}

/// The shape of the first `count` operands, which must broadcast to the `size` after them if there
/// is one.
Result of_operands(const Call& call, std::size_t count) {
  Result result = broadcast_and_promote(call, call.arguments.first(count));
  for (const Argument& operand : call.arguments.first(count)) {
    if (operand.tensor()) require_real(call, "A tensor", operand.tensor()->dtype());
  }
  if (!is_floating(result.dtype)) result.dtype = DType::f32;
  const Dims size = call.integers(count);
  if (size.empty()) return result;
  require_fit(call, "An operand", Tensor::placeholder(result.shape, result.dtype), size);
  return {size, result.dtype};
}

/// `position` is that of a number, or of a tensor whose elements `verify_elements` looks at.
void require_range(const Call& call, std::size_t position, std::string_view what, double most) {
  if (const Scalar* number = call.arguments[position].number())
    require_within(call, what, number->to_double(), 0, most);
}
void verify_elements(const Call& call, std::size_t position, std::string_view what, double most) {
  if (const Tensor* tensor = call.optional_tensor(position))
    verify_range(call, what, *tensor, {0.0, most});
}

Operator uniform_operator() {
  const auto prepare = [](const Call& call) {
    Result result = real_result(call, call.integers(0), 3);
    require_fit(call, "low", call.number(1), result.dtype);
    require_fit(call, "high", call.number(2), result.dtype);
    require_within(call, "high - low", call.real(2) - call.real(1), 0,
                   result.dtype == DType::f64 ? DBL_MAX : FLT_MAX);
    return result;
  };
  // What would be rounded up to `high` is `low`.
  const auto generic = [](const Call& call, const tl::Launcher& launcher) {
    const DType type = widened(call.type);
    draw(call, launcher, {call.out},
         {{call.number(1), type}, {call.real(2) - call.real(1), type}, {call.number(2), call.type}},
         {"uniform", [](const Values& x) {
            const Value number = tl::fma(uniform_from(words_of(x), x[0].type()), x[1], x[0]);
            return tl::where(number.to(x[2].type()) >= x[2], x[0], number);
          }});
  };
  const auto reference = [](const Call& call) {
    const RandomStream stream(call);
    const auto held = [&](DType type, Scalar number) { return round_to(type, number).to_double(); };
    const DType type = widened(call.type);
    set_each_drawn(*call.out, [&](const Dims& /*index*/, std::int64_t position) {
      const double low = held(type, call.number(1));
      const double number = held(type, std::fma(stream.uniform(position, type),
                                                held(type, call.real(2) - call.real(1)), low));
      return held(call.type, number) >= held(call.type, call.number(2)) ? low : number;
    });
  };
  return {.schema = with_seed(
              "uniform(int[] size, float low=0.0, float high=1.0, *, ScalarType? dtype=None"),
          .summary = "Numbers from `low` up to `high`.",
          .prepare = prepare,
          .generic = generic,
          .reference = reference,
          .settle = RandomStream::settle};
}

/// By the Box-Muller transform.
Operator normal_operator() {
  const auto prepare = [](const Call& call) {
    const Result operands = of_operands(call, 2);
    require_range(call, 1, "std", INFINITY);
    return real_result(call, operands.shape, 3, operands.dtype);
  };
  const auto generic = [](const Call& call, const tl::Launcher& launcher) {
    const DType type = widened(call.type);
    draw(call, launcher, {call.out}, {{call.arguments[0], type}, {call.arguments[1], type}},
         {"normal", [](const Values& x) {
            const Words words = words_of(x);
            const Value angle = 2 * std::numbers::pi * uniform_from(words, x[0].type(), 1);
            return x[0] +
                   x[1] * (tl::sqrt(2 * exponential_from(words, x[0].type())) * tl::cos(angle));
          }});
  };
  const auto reference = [](const Call& call) {
    const RandomStream stream(call);
    set_each_drawn(*call.out, [&](const Dims& index, std::int64_t position) {
      const double angle = 2 * std::numbers::pi * stream.uniform(position, call.type, 1);
      return value_at(call.arguments[0], index) +
             value_at(call.arguments[1], index) *
                 std::sqrt(2 * exponential_at(stream, position, call.type)) * std::cos(angle);
    });
  };
  return {.schema = with_seed("normal(Tensor|Scalar mean=0.0, Tensor|Scalar std=1.0, int[]? "
                              "size=None, *, ScalarType? dtype=None"),
          .summary = "Normal numbers, in the shape `size` or else that of the operands.",
          .prepare = prepare,
          .generic = generic,
          .reference = reference,
          .settle = RandomStream::settle,
          .verify = [](const Call& call) { verify_elements(call, 1, "std", INFINITY); }};
}

Operator bernoulli_operator() {
  const auto prepare = [](const Call& call) {
    const Result operand = of_operands(call, 1);
    require_range(call, 0, "The probability", 1);
    const DType chances = operand.dtype == DType::f64 ? DType::f64 : DType::f32;
    return Result{Tensor::placeholder(operand.shape, chances).shape(),
                  result_type(call, 2, operand.dtype), chances};
  };
  const auto generic = [](const Call& call, const tl::Launcher& launcher) {
    draw(call, launcher, {call.out}, {{call.arguments[0], call.type}},
         {"bernoulli",
          [](const Values& x) { return uniform_from(words_of(x), x[0].type()) < x[0]; }});
  };
  const auto reference = [](const Call& call) {
    const RandomStream stream(call);
    set_each_drawn(*call.out, [&](const Dims& index, std::int64_t position) {
      return stream.uniform(position, call.type) <
             round_to(call.type, value_at(call.arguments[0], index)).to_double();
    });
  };
  return {.schema = with_seed(
              "bernoulli(Tensor|Scalar input, int[]? size=None, *, ScalarType? dtype=None"),
          .summary = "1 with the probability `input`, and else 0.",
          .prepare = prepare,
          .generic = generic,
          .reference = reference,
          .in_place = InPlace::on_first,
          .settle = RandomStream::settle,
          .verify = [](const Call& call) { verify_elements(call, 0, "input", 1); }};
}

Operator exponential_operator() {
  const auto prepare = [](const Call& call) {
    if (!(call.real(1) > 0)) refuse(call, "lambd is {}, but must be above 0.", call.real(1));
    return real_result(call, call.integers(0), 2);
  };
  const auto generic = [](const Call& call, const tl::Launcher& launcher) {
    draw(call, launcher, {call.out}, {{call.number(1), widened(call.type)}},
         {"exponential",
          [](const Values& x) { return exponential_from(words_of(x), x[0].type()) / x[0]; }});
  };
  const auto reference = [](const Call& call) {
    const RandomStream stream(call);
    set_each_drawn(*call.out, [&](const Dims& /*index*/, std::int64_t position) {
      return exponential_at(stream, position, call.type) / call.real(1);
    });
  };
  return {.schema = with_seed("exponential(int[] size, float lambd=1.0, *, ScalarType? dtype=None"),
          .summary = "Exponential numbers of the rate `lambd`.",
          .prepare = prepare,
          .generic = generic,
          .reference = reference,
          .settle = RandomStream::settle};
}

}  // namespace

void draw(const Call& call, const tl::Launcher& launcher, const Outs& outs, const Inputs& inputs,
          Function function) {
  map(call, launcher, outs,
      RandomStream(call).after(inputs, Tensor::placeholder(outs[0]->shape(), DType::u8)), function);
}

Value exponential_from(const Words& words, DType type) {
  return -tl::log(tl::maximum(uniform_from(words, type), least_uniform(type)));
}

double exponential_at(const RandomStream& stream, std::int64_t position, DType type) {
  return -std::log(std::max(stream.uniform(position, type), least_uniform(type)));
}

// NOLINTNEXTLINE(misc-use-internal-linkage): the generated list of families calls it.
void install(Registry& registry) {
  const Family define{registry, "random"};
  define(uniform_operator());
  define(normal_operator());
  define(bernoulli_operator());
  define(exponential_operator());
  define_multinomial(define);
  define_dropout(define);
}

}  // namespace gems::ops::random
