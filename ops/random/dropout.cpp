#include "ops/random/random.h"

namespace gems::ops::random {
namespace {

using tl::Values;

double chance_of(const Call& call) { return call.flag(2) ? call.real(1) : 0; }
double gain_of(const Call& call) { return chance_of(call) < 1 ? 1 / (1 - chance_of(call)) : 0; }

Results prepare(const Call& call) {
  require_real(call, "The input", call.tensor(0).dtype());
  require_within(call, "p", call.real(1), 0, 1);
  Results results = like(call.tensor(0));
  if (call.op == "native_dropout") results.push_back({results[0].shape, DType::boolean});
  return results;
}

void generic(const Call& call, const tl::Launcher& launcher) {
  const DType type = widened(call.type);
  draw(call, launcher, call.out_count == 2 ? Outs{call.out, &call.out[1]} : Outs{call.out},
       {{call.tensor(0), type}, {chance_of(call), DType::f32}, {gain_of(call), type}},
       {"dropout", [](const Values& x) {
          const tl::Value is_kept = uniform_from(words_of(x), DType::f32) >= x[1];
          return Values{x[0] * tl::where(is_kept, x[2], 0), is_kept};
        }});
}

void reference(const Call& call) {
  const RandomStream stream(call);
  set_each_drawn(*call.out, [&](const Dims& index, std::int64_t position) {
    const bool is_kept =
        stream.uniform(position, DType::f32) >= static_cast<float>(chance_of(call));
    if (call.out_count == 2) set_element(call.out[1], index, is_kept);
    return real(call.tensor(0), index) * (is_kept ? gain_of(call) : 0);
  });
}

void settle(KeptCall& call, bool is_explained) {
  if (chance_of(call) > 0) RandomStream::settle(call, is_explained);
}

Operator backward_operator() {
  const auto prepare = [](const Call& call) {
    require_real(call, "grad_output", call.tensor(0).dtype());
    require_type(call, "mask", call.tensor(1), DType::boolean);
    require_shape(call, "mask", call.tensor(1), call.tensor(0).shape());
    return like(call.tensor(0));
  };
  const auto generic = [](const Call& call, const tl::Launcher& launcher) {
    const DType type = widened(call.type);
    map(call, launcher, {call.out},
        {{call.tensor(0), type}, {call.tensor(1), type}, {call.number(2), type}},
        {"gradient", [](const Values& x) { return x[0] * (x[1] * x[2]); }});
  };
  const auto reference = [](const Call& call) {
    set_each(*call.out, [&](const Dims& index) {
      return real(call.tensor(0), index) * real(call.tensor(1), index) * call.real(2);
    });
  };
  return {Schema("dropout_backward(Tensor grad_output, Tensor mask, float scale) -> Tensor"),
          "The gradient of dropout, from its mask. `scale` is `1 / (1 - p)`.",
          prepare,
          generic,
          reference,
          InPlace::on_first};
}

}  // namespace

void define_dropout(const Family& define) {
  define({.schema = with_seed("dropout(Tensor input, float p=0.5, bool training=True, *"),
          .summary = "In training, makes each element 0 with the probability `p`, and divides the "
                     "rest by `1 - p`.",
          .prepare = prepare,
          .generic = generic,
          .reference = reference,
          .in_place = InPlace::on_first,
          .settle = settle});
  define({.schema = with_seed("native_dropout(Tensor input, float p=0.5, bool training=True, *",
                              "(Tensor output, Tensor mask)"),
          .summary = "`dropout`, and a mask of the elements that it has kept.",
          .prepare = prepare,
          .generic = generic,
          .reference = reference,
          .in_place = InPlace::on_first,
          .settle = settle});
  define(backward_operator());
}

}  // namespace gems::ops::random
