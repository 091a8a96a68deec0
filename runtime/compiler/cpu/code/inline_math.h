#pragma once

#include "runtime/compiler/cpu/emitter.h"
#include "runtime/compiler/cpu/machine.h"

namespace gems::compiler {

/// Emits `op` as plain arithmetic if it is exp, exp2, log, tanh or erf in f32. Else gives null.
/// Each is within 4 units in the last place (erf: 6), and right for infinities and NaN.
mlir::Value inline_math(Emitter& emit, const Machine& machine, mlir::Operation* op);

/// Whether `op` is a maximum or minimum of reals.
bool is_extreme(mlir::Operation* op);

}  // namespace gems::compiler
