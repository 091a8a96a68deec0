#pragma once

#include <span>

#include "runtime/registry/operator.h"

namespace gems::ops::pointwise {

/// The shape to which the operands broadcast, and the type to which PyTorch promotes them. The
/// result has that type, or the type of `call.out` if that is not of a lower kind.
Result broadcast_and_promote(const Call& call, std::span<const Argument> operands);

/// The type to which an operand is cast on its way to `working`. As in PyTorch, of the operands of
/// a 16-bit real only an integer tensor with dimensions is rounded to that.
inline DType read_as(const Argument& operand, DType promoted, DType working) {
  const Tensor* tensor = operand.tensor();
  const bool is_rounded = tensor != nullptr && tensor->rank() > 0 && !is_floating(tensor->dtype());
  return is_rounded || !is_floating(promoted) ? promoted : working;
}

/// Throws unless a coefficient such as `alpha` can be taken as `type`.
void check_coefficient(const Call& call, std::string_view name, Scalar value, DType type);

}  // namespace gems::ops::pointwise
