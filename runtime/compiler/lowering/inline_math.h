#pragma once

#include "runtime/compiler/lowering/emitter.h"
#include "runtime/compiler/lowering/instructions.h"

namespace gems::compiler {

/// Emits `op` as plain arithmetic if it is a common function in f32. Else gives null. Each is
/// within 4 units in the last place (erf: 6; sin and cos: 1), and right for infinities and NaN.
/// `from_library` emits the same function for the rare arguments that need more.
mlir::Value inline_math(Emitter& emit, Instructions has, mlir::Operation* op,
                        llvm::function_ref<mlir::Value()> from_library);

/// The name that C has for the function that `op` computes.
llvm::StringRef function_name(mlir::Operation* op);

/// Whether `op` is a maximum or minimum of reals in which NaN wins.
bool is_extreme(mlir::Operation* op);

}  // namespace gems::compiler
