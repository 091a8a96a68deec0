#include "gems/tl/math.h"
#include "ops/common/map.h"
#include "ops/common/reference.h"
#include "ops/common/views.h"
#include "ops/layout/layout.h"

namespace gems::ops::layout {
namespace {

using tl::Values;

DType own_type(Scalar number) { return number.dtype() == DType::f64 ? DType::f32 : number.dtype(); }

Result prepare_full(const Call& call) {
  const Tensor model =
      Tensor::placeholder(call.integers(0), result_type(call, 2, own_type(call.number(1))));
  require_fit(call, "fill_value", call.number(1), model.dtype());
  return like(model);
}

struct Progression {
  Scalar start = 0;
  Scalar end;
  Scalar step;
  bool is_whole;

  explicit Progression(const Call& call)
      : end(call.optional_number(1).value_or(call.number(0))), step(call.number(2)) {
    if (call.optional_number(1)) start = call.number(0);
    is_whole =
        start.dtype() != DType::f64 && end.dtype() != DType::f64 && step.dtype() != DType::f64;
  }
};

Result prepare_arange(const Call& call) {
  const Progression p(call);
  const DType type = result_type(call, 3, p.is_whole ? DType::i64 : DType::f32);
  require_number(call, "dtype", type);
  if (!is_floating(type) && (p.start.to_double() != std::trunc(p.start.to_double()) ||
                             p.step.to_double() != std::trunc(p.step.to_double()))) {
    refuse(call, "The result is {}, so start and step must be whole.", to_string(type));
  }
  const long double steps =
      p.is_whole ? (static_cast<long double>(p.end.to_int()) - p.start.to_int()) / p.step.to_int()
                 : (p.end.to_double() - p.start.to_double()) / p.step.to_double();
  if (std::isnan(steps) || steps < 0 || steps >= 0x1p59 || !std::isfinite(p.step.to_double())) {
    refuse(call, "Steps of {} do not lead from {} to {}, or are too many.", p.step.to_double(),
           p.start.to_double(), p.end.to_double());
  }
  return {{static_cast<std::int64_t>(std::ceil(steps))}, type};
}

void arange_generic(const Call& call, const tl::Launcher& launcher) {
  const Progression p(call);
  const DType type = widened(call.type);
  const Tensor numbers = coordinates(call.out->shape(), 0);
  Inputs inputs{Input::index(numbers), {p.start, type}, {p.step, type}};
  if (!is_floating(type)) {
    map(call, launcher, {call.out}, inputs,
        {"steps", [](const Values& x) { return x[0].to(x[1].type()) * x[2] + x[1]; }});
    return;
  }
  // What f32 drops of the start and the step would add up, and shows where the terms cancel.
  for (const Scalar number : {p.start, p.step})
    inputs.push_back({number.to_double() - round_to(type, number).to_double(), type});
  map(call, launcher, {call.out}, inputs, {"exact_steps", [](const Values& x) {
                                             const tl::Value count = x[0].to(x[1].type());
                                             return tl::fma(count, x[2], x[1]) +
                                                    (count * x[4] + x[3]);
                                           }});
}

void arange_reference(const Call& call) {
  const Progression p(call);
  set_each(*call.out, [&](const Dims& index) -> Scalar {
    if (is_floating(call.type))
      return p.start.to_double() + static_cast<long double>(index[0]) * p.step.to_double();
    return p.start.to_int() + static_cast<std::uint64_t>(index[0]) * p.step.to_int();
  });
}

}  // namespace

void define_creation(const Family& define) {
  define(
      {Schema("full(int[] size, Scalar fill_value, *, ScalarType? dtype=None) -> Tensor"),
       "A tensor of that value: by default bool, i64 or f32, as the value is.", prepare_full,
       [](const Call& call, const tl::Launcher& launcher) {
         assign(call, launcher, *call.out, call.number(1));
       },
       [](const Call& call) { set_each(*call.out, [&](const Dims&) { return call.number(1); }); }});
  define({Schema("arange(Scalar start, Scalar? end=None, Scalar step=1, *, ScalarType? dtype=None) "
                 "-> Tensor"),
          "The numbers from `start` up to `end`, or from 0 up to the only one given: by default "
          "i64, or f32 if any is a real.",
          prepare_arange, arange_generic, arange_reference});
}

}  // namespace gems::ops::layout
