#pragma once

#include "runtime/compiler/cpu/cursor.h"

namespace gems::compiler {

/// Where along a row a mask needs no evaluating: it holds before `full`, and fails from `live` on.
struct MaskBounds {
  mlir::Value full;
  mlir::Value live;
  /// The parts of the mask that `full` vouches for. Any others must be evaluated in every lane.
  llvm::SmallVector<View> conditions;
};

/// The bounds of `mask` in a row of `length` lanes along `axis`. `start` is at the row's first.
MaskBounds bounds_of(Program& program, Cursor& start, const View& mask, int axis,
                     std::int64_t length);

}  // namespace gems::compiler
