#pragma once

#include <span>

#include "runtime/registry/operator.h"

namespace gems::ops::pointwise {

/// The shape to which the operands broadcast, and the type to which PyTorch promotes them. The
/// result has that type, or the type of `call.out` if that is not of a lower kind.
Result broadcast_and_promote(const Call& call, std::span<const Argument> operands);

/// Throws unless a coefficient such as `alpha` can be taken as `type`.
void check_coefficient(const Call& call, std::string_view name, Scalar value, DType type);

}  // namespace gems::ops::pointwise
