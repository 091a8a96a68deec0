#pragma once

#include "runtime/compiler/cpu/program.h"

namespace gems::compiler {

/// Copies a strip of rows, which are contiguous along dimension `from_axis`, to `corner` in a tile
/// that is contiguous along `to_axis`, by transposing square blocks in registers. The strip spans
/// the tile along the first, is a block wide along the second, and has size 1 elsewhere.
void emit_transpose(Emitter& emit, llvm::ArrayRef<std::int64_t> strip, const Buffer& from,
                    int from_axis, const Buffer& to, int to_axis, const Values& corner,
                    mlir::Value length);

/// For as many vectors as each has lanes: the vector whose lane `i` is the sum of vector `i`.
mlir::Value sum_each(Emitter& emit, Values vectors);

}  // namespace gems::compiler
