#pragma once

#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler {

/// Where a loop only gathers terms into a tile that is then reduced in the same way, reduces each
/// term instead, so that the loop carries one number for each row.
void fold_accumulators(tt::FuncOp kernel);

}  // namespace gems::compiler
