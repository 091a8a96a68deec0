// Instructions that multiply two pairs of 16-bit numbers in each lane, and add both products.
#pragma once

#include "runtime/compiler/cpu/program.h"

namespace gems::compiler {

/// The type in which factors are packed for such an instruction; null if the machine has none.
mlir::Type half_of_pair(const Machine& machine, mlir::Type factor, mlir::Type sum);

/// Rows of 16-bit numbers, seen as rows of half as many elements of the type `pair`.
Buffer as_pairs(Buffer rows, mlir::Type pair);

/// Interleaves each two rows of a matrix in panels, as far as the counts say, and gives it as
/// pairs.
Buffer pair_rows(Emitter& emit, const Buffer& panels, mlir::Type pair, mlir::Value rows,
                 mlir::Value columns);

/// All three are whole registers. `a` and `b` have lanes of pairs, or twice as many of halves.
mlir::Value multiply_add_pairs(Emitter& emit, mlir::Value a, mlir::Value b, mlir::Value sum);

}  // namespace gems::compiler
