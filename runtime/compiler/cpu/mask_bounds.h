#pragma once

#include "runtime/compiler/cpu/cursor.h"

namespace gems::compiler {

/// One of the parts of a mask that are joined by `and`.
struct Condition {
  View view;
  /// If not null, the condition holds in this many lanes from the row's first, and in no others.
  mlir::Value lanes;
};

/// Where along a row a mask needs no evaluating: it holds before `full`, and fails from `live` on.
struct MaskBounds {
  mlir::Value full;
  mlir::Value live;
  /// The conditions that `full` vouches for. Any others must be evaluated in every lane.
  llvm::SmallVector<Condition> conditions;
};

/// The bounds of `mask` in a row of `length` lanes along `axis`. `start` is at the row's first.
MaskBounds bounds_of(Program& program, Cursor& start, const View& mask, int axis,
                     std::int64_t length);

}  // namespace gems::compiler
