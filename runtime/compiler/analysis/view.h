// Tiles as expressions: which element of each operand an element of a result is made from.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <mlir/IR/Value.h>

#include <cstdint>

namespace gems::compiler {

/// A value as seen from a loop nest. `loops[d]` is the loop that indexes dimension `d`, or `kFixed`
/// where the size is 1. Broadcasts and transposes only change this table, so they cost nothing.
struct View {
  static constexpr std::int8_t kFixed = -1;

  mlir::Value value;
  llvm::SmallVector<std::int8_t, 8> loops;

  /// `value` in a nest of its own shape.
  static View of(mlir::Value value);

  /// An operand of the operation that defines `value`, seen from the same nest.
  View operand(mlir::Value source) const;

  /// The dimension that `loop` indexes, or -1.
  int dim_of(int loop) const;

  bool operator<(const View& other) const;
};

/// Whether `op` only repeats or rearranges the elements of its one operand.
bool is_view(mlir::Operation* op);

/// Whether each element of the result can be computed alone, from one element of each operand.
bool is_lanewise(mlir::Operation* op);

/// Whether `op` is the kind of integer work that addresses and masks are made of.
bool is_index_arithmetic(mlir::Operation* op);

/// Roughly the instructions that one vector of a lanewise operation takes.
int cost_of(mlir::Operation* op);

/// The last dimension that is longer than 1, else 0.
int innermost(llvm::ArrayRef<std::int64_t> shape);

}  // namespace gems::compiler
