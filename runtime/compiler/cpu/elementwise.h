#pragma once

#include "runtime/compiler/cpu/program.h"

namespace gems::compiler {

/// Does the element-wise operation that defines `result` on scalars or vectors.
mlir::Value apply(Emitter& emit, mlir::OpResult result, Values operands);

/// Runs the combiner of a reduction or scan on scalars or vectors.
Values combine(Program& program, mlir::Operation* op, llvm::ArrayRef<mlir::Value> a,
               llvm::ArrayRef<mlir::Value> b);

}  // namespace gems::compiler
