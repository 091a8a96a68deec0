#pragma once

#include <mlir/IR/Builders.h>

namespace gems::compiler {

/// Builds, inside the `scf.for` that `builder` points into, what `value` will be in the loop's next
/// turn. Null if there is no such loop, or it takes more than index arithmetic to know.
mlir::Value in_next_turn(mlir::OpBuilder& builder, mlir::Value value);

}  // namespace gems::compiler
