#include "ops/pointwise/promotion.h"

#include <algorithm>
#include <array>

#include "runtime/core/elements.h"
#include "runtime/core/shape.h"

namespace gems::ops::pointwise {
namespace {

enum class Kind { boolean, integer, real };

Kind kind_of(DType type) {
  if (type == DType::boolean) return Kind::boolean;
  return is_floating(type) ? Kind::real : Kind::integer;
}

}  // namespace

Result broadcast_and_promote(const Call& call, std::span<const Argument> operands) {
  // Tensors with dimensions outrank those without, which outrank numbers. A lower rank counts only
  // if it is of a higher kind. `boolean` promotes to anything, so it also stands for none.
  std::array ranks{DType::boolean, DType::boolean, DType::boolean};
  Result result{.dtype = DType::boolean};
  for (const Argument& operand : operands) {
    if (const Tensor* tensor = operand.tensor()) {
      broadcast_with(call.op, result.shape, tensor->shape());
      DType& type = ranks[tensor->rank() > 0 ? 0 : 1];
      type = promote_types(type, tensor->dtype());
    } else {
      const DType type = operand.number()->dtype();
      ranks[2] = promote_types(ranks[2], type == DType::f64 ? DType::f32 : type);
    }
  }
  const DType type = std::ranges::max(ranks, {}, kind_of);

  result.works_in = type;
  result.dtype = call.out ? call.out->dtype() : type;
  if (kind_of(result.dtype) < kind_of(type)) {
    fail(ErrorCode::invalid_argument,
         "[{}] The result is {}, which out cannot hold, being {}. To cast it, use copy.", call.op,
         to_string(type), to_string(result.dtype));
  }
  return result;
}

void check_coefficient(const Call& call, std::string_view name, Scalar value, DType type) {
  const Kind given = kind_of(value.dtype());
  if (given == Kind::boolean ? type != DType::boolean : given == Kind::real && !is_floating(type)) {
    fail(ErrorCode::invalid_argument, "[{}] The result is {}, so {} cannot be {}.", call.op,
         to_string(type), name, given == Kind::real ? "a real" : "a boolean");
  }
  if (kind_of(type) != Kind::integer) return;
  // As in PyTorch, a negative one may wrap around an unsigned type.
  const std::int64_t whole = value.to_int();
  const bool wraps = type == DType::u8 && whole < 0 && whole > -256;
  if (!wraps && round_to(type, whole).to_int() != whole) {
    fail(ErrorCode::invalid_argument, "[{}] {} is {}, which does not fit {}.", call.op, name, whole,
         to_string(type));
  }
}

}  // namespace gems::ops::pointwise
