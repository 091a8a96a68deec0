#pragma once

#include <mlir/IR/Value.h>

namespace gems::compiler {

/// The kernel's parameter that `pointers` are offsets from. Null if they may come from elsewhere.
mlir::Value origin_of(mlir::Value pointers);

}  // namespace gems::compiler
