#pragma once

#include "runtime/compiler/cpu/program.h"
#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler {

/// Writes a tile to scratch memory, converted to the buffer's element type.
struct Fill {
  View source;
  Buffer buffer;
};

/// Asks for memory that a later sweep or program will use, so that it comes while this one
/// computes.
struct Prefetch {
  View pointers;      ///< Contiguous along the sweep.
  tt::StoreOp store;  ///< If null, it is the memory after the row that is wanted.
};

/// One pass over a shape, which serves all its consumers at once: one loop nest.
struct Sweep {
  llvm::SmallVector<std::int64_t, 4> shape;
  /// If given, lanes from these counts on may be left out, but for the rest of a vector.
  Values extents = {};
  int axis = 0;  ///< The loop that vectors run along. It is the innermost.
  llvm::SmallVector<Fill, 2> fills;
  llvm::SmallVector<tt::ReduceOp, 2> reductions;
  tt::StoreOp store;
  llvm::SmallVector<Prefetch, 2> prefetches;
  bool rare = false;  ///< Emit the least code, not the fastest.

  /// With no consumers yet. A scalar counts as a tile of one element.
  static Sweep over(mlir::Value tile);

  static Sweep filling(mlir::Value tile, const Buffer& buffer, const Values& extents = {});

  /// Where loop `dim` may end.
  mlir::Value end(Emitter& emit, int dim) const {
    return extents.empty() ? emit.index(shape[dim]) : extents[dim];
  }
  /// All that its consumers read.
  llvm::SmallVector<View> roots() const;
};

void emit_sweep(Program& program, const Sweep& sweep);

/// Writes `tile` to `buffer` now.
void emit_fill(Program& program, mlir::Value tile, const Buffer& buffer,
               const Values& extents = {});

/// The row-major memory that holds `tile`: where it is already, else a new copy.
Buffer in_memory(Program& program, mlir::Value tile);

}  // namespace gems::compiler
