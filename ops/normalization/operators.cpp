#include <algorithm>
#include <limits>

#include "gems/ops.h"
#include "ops/common/tiles.h"
#include "ops/common/types.h"
#include "ops/normalization/normalization.h"
#include "runtime/core/shape.h"
#include "runtime/registry/registry.h"

namespace gems {
namespace ops::normalization {
namespace {

Result prepare_softmax(const Call& call) {
  softmax_dims(call);
  const Tensor& input = call.tensor(0);
  const auto given = call.optional_dtype(2);
  const DType type = given.value_or((call.out ? *call.out : input).dtype());
  require_real(call, given ? "dtype" : call.out ? "out" : "The input", type);
  return {.shape = input.shape(), .dtype = type};
}

/// The last dimensions, which `normalized_shape` must match.
DimSet normalized_dims(const Call& call) {
  const Tensor& input = call.tensor(0);
  const Dims shape = call.integers(1);
  require_real(call, "The input", input.dtype());
  if (shape.empty() || shape.size() > input.shape().size() ||
      !std::equal(shape.begin(), shape.end(), input.shape().end() - shape.size())) {
    fail(ErrorCode::invalid_argument,
         "[{}] normalized_shape is {}, but must be the last sizes, one or more, of {}.", call.op,
         to_string(shape), to_string(input));
  }
  return DimSet().set() << (input.shape().size() - shape.size());
}

const Tensor* affine_term(const Call& call, std::size_t position, std::string_view name) {
  const Tensor* term = call.optional_tensor(position);
  if (!term) return nullptr;
  require_real(call, name, term->dtype());
  if (term->shape() != call.integers(1)) {
    fail(ErrorCode::invalid_argument, "[{}] {} is {}, but must have the normalized_shape {}.",
         call.op, name, to_string(*term), to_string(call.integers(1)));
  }
  return term;
}

Operator norm_operator(std::string_view schema, Norm (*read)(const Call&)) {
  return {Schema(schema),
          [=](const Call& call) {
            const Tensor& input = read(call).input;
            return Result{.shape = input.shape(), .dtype = input.dtype()};
          },
          [=](const Call& call, const tl::Launcher& launcher) {
            norm_generic(read(call), call, launcher);
          },
          [=](const Call& call) { norm_reference(read(call), *call.out); },
          InPlace::on_first,
          {kTileKnob}};
}

}  // namespace

DimSet softmax_dims(const Call& call) {
  return DimSet().set(wrap_dim(call.op, call.number(1).to_int(), call.tensor(0)));
}

Norm Norm::layer(const Call& call) {
  return {.input = call.tensor(0),
          .dims = normalized_dims(call),
          .weight = affine_term(call, 2, "weight"),
          .bias = affine_term(call, 3, "bias"),
          .eps = call.number(4).to_double(),
          .centres = true};
}

Norm Norm::rms(const Call& call) {
  const double epsilon = call.tensor(0).dtype() == DType::f64
                             ? std::numeric_limits<double>::epsilon()
                             : std::numeric_limits<float>::epsilon();
  return {.input = call.tensor(0),
          .dims = normalized_dims(call),
          .weight = affine_term(call, 2, "weight"),
          .bias = nullptr,
          .eps = call.optional_number(3).value_or(epsilon).to_double(),
          .centres = false};
}

// NOLINTNEXTLINE(misc-use-internal-linkage): the generated list of families calls it.
void install(Registry& registry) {
  registry.define({Schema("softmax(Tensor input, int dim=-1, ScalarType? dtype=None) -> Tensor"),
                   prepare_softmax,
                   softmax_generic,
                   softmax_reference,
                   InPlace::on_first,
                   {kTileKnob}});
  registry.define(
      norm_operator("layer_norm(Tensor input, int[] normalized_shape, Tensor? weight=None, "
                    "Tensor? bias=None, float eps=1e-05) -> Tensor",
                    Norm::layer));
  registry.define(
      norm_operator("rms_norm(Tensor input, int[] normalized_shape, Tensor? weight=None, "
                    "float? eps=None) -> Tensor",
                    Norm::rms));
}

}  // namespace ops::normalization

namespace {

constinit const Builtin softmax_op("softmax");
constinit const Builtin layer_norm_op("layer_norm");
constinit const Builtin rms_norm_op("rms_norm");

}  // namespace

Tensor softmax(const Tensor& input, std::int64_t dim, std::optional<DType> dtype) {
  return softmax_op({input, dim, dtype});
}
void softmax_out(const Tensor& out, const Tensor& input, std::int64_t dim) {
  softmax_op.into(out, {input, dim, {}});
}

Tensor layer_norm(const Tensor& input, const Dims& normalized_shape, const OptionalTensor& weight,
                  const OptionalTensor& bias, double eps) {
  return layer_norm_op({input, normalized_shape, weight, bias, eps});
}
void layer_norm_out(const Tensor& out, const Tensor& input, const Dims& normalized_shape,
                    const OptionalTensor& weight, const OptionalTensor& bias, double eps) {
  layer_norm_op.into(out, {input, normalized_shape, weight, bias, eps});
}

Tensor rms_norm(const Tensor& input, const Dims& normalized_shape, const OptionalTensor& weight,
                std::optional<double> eps) {
  return rms_norm_op({input, normalized_shape, weight, eps});
}
void rms_norm_out(const Tensor& out, const Tensor& input, const Dims& normalized_shape,
                  const OptionalTensor& weight, std::optional<double> eps) {
  rms_norm_op.into(out, {input, normalized_shape, weight, eps});
}

}  // namespace gems
