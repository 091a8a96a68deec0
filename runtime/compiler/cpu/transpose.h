#pragma once

#include "runtime/compiler/cpu/program.h"

namespace gems::compiler {

/// Copies a tile from a buffer that is contiguous along dimension `from_axis` to one that is
/// contiguous along `to_axis`, by transposing square blocks in registers.
void emit_transpose(Program& program, llvm::ArrayRef<std::int64_t> shape, const Buffer& from,
                    int from_axis, const Buffer& to, int to_axis);

}  // namespace gems::compiler
