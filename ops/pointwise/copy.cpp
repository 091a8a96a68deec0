#include "ops/pointwise/copy.h"

#include "ops/common/reference.h"
#include "ops/common/tiles.h"
#include "ops/pointwise/generator.h"
#include "runtime/core/shape.h"

namespace gems::ops::pointwise {
namespace {

const Argument& source_of(const Call& call) {
  return call.arguments[call.optional_tensor(1) ? 1 : 0];
}

Result prepare(const Call& call) {
  const Tensor& model = call.out && !call.optional_tensor(1) ? *call.out : call.tensor(0);
  const Dims& given = source_of(call).tensor()->shape();
  Dims shape = given;
  broadcast_with(call.op, shape, model.shape());
  if (shape != model.shape()) {
    fail(ErrorCode::invalid_argument, "[copy] The shape {} does not broadcast to {}.",
         to_string(given), to_string(model.shape()));
  }
  return {.shape = std::move(shape), .dtype = call.optional_dtype(2).value_or(model.dtype())};
}

void generic(const Call& call, const tl::Launcher& launcher) {
  launch(
      call, launcher, {&source_of(call), 1}, [](const tl::Values& x) { return x[0]; }, call.type);
}

void reference(const Call& call) {
  for_each_index(call.out->shape(), [&](const Dims& index) {
    set_element(*call.out, index, element(*source_of(call).tensor(), index));
  });
}

}  // namespace

Operator copy_operator() {
  return {Schema("copy(Tensor input, Tensor? src=None, *, ScalarType? dtype=None) -> Tensor"),
          prepare,
          generic,
          reference,
          InPlace::on_any,
          {kTileKnob}};
}

}  // namespace gems::ops::pointwise
