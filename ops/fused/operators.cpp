#include "ops/common/reference.h"
#include "ops/fused/fused.h"
#include "ops/pointwise/activations.h"

namespace gems::ops::fused {
namespace {

using namespace pointwise;

/// The gate and what it multiplies: the first two arguments, or the halves of the first.
std::pair<Tensor, Tensor> gate_and_value(const Call& call) {
  const Tensor& input = call.tensor(0);
  require_real(call, "The input", input.dtype());
  if (const Tensor* other = call.optional_tensor(1)) {
    require_type(call, "other", *other, input.dtype());
    require_shape(call, "other", *other, input.shape());
    return {input, *other};
  }
  if (input.rank() == 0 || input.shape().back() % 2 != 0)
    refuse(call, "The input is {}, but without `other` its last size must be even.",
           to_string(input));
  const std::int64_t half = input.shape().back() / 2;
  return {input.slice(-1, 0, half), input.slice(-1, half, 2 * half)};
}

struct Gate {
  Function kernel;
  double (*plain)(double);
};

Gate gate_of(const Call& call) {
  if (call.op == "silu_and_mul")
    return {{"silu", [](const Values& x) { return silu(x[0]) * x[1]; }}, plain_silu};
  if (wants_tanh(call, 2))
    return {{"tanh_gelu", [](const Values& x) { return tanh_gelu(x[0]) * x[1]; }}, plain_tanh_gelu};
  return {{"gelu", [](const Values& x) { return gelu(x[0]) * x[1]; }}, plain_gelu};
}

Operator gated(std::string_view schema, std::string_view summary) {
  const auto prepare = [](const Call& call) {
    gate_of(call);
    return like(gate_and_value(call).first);
  };
  const auto generic = [](const Call& call, const tl::Launcher& launcher) {
    const auto [gate, value] = gate_and_value(call);
    map(call, launcher, {call.out}, {{gate, widened(call.type)}, {value, widened(call.type)}},
        gate_of(call).kernel);
  };
  const auto reference = [](const Call& call) {
    const std::pair<Tensor, Tensor> halves = gate_and_value(call);
    const Gate gate = gate_of(call);
    set_each(*call.out, [&](const Dims& index) {
      return gate.plain(element(halves.first, index).to_double()) * real(halves.second, index);
    });
  };
  return {Schema(schema), summary, prepare, generic, reference, InPlace::on_any};
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): the generated list of families calls it.
void install(Registry& registry) {
  const Family define{registry, "fused"};
  define(gated(
      "silu_and_mul(Tensor input, Tensor? other=None) -> Tensor",
      "`silu(input) * other`. Without `other`, the two are the halves of the last dimension."));
  define(gated(
      R"(gelu_and_mul(Tensor input, Tensor? other=None, *, str approximate="none") -> Tensor)",
      "The same as `silu_and_mul` for `gelu`."));
  define(rotary_operator());
  define(cache_operator());
  define(adamw_operator());
}

}  // namespace gems::ops::fused
