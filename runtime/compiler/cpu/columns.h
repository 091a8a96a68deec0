#pragma once

#include "runtime/compiler/cpu/sweep.h"

namespace gems::compiler {

/// Where a sweep only reduces a matrix down its columns, does so for the first of them, in strips
/// that stay in registers from the first row to the last. `results` has the memory of each
/// reduction. Gives how many columns are done; null if the sweep is of another kind.
mlir::Value reduce_columns(Program& program, const Sweep& sweep, llvm::ArrayRef<Buffer> results);

}  // namespace gems::compiler
