#pragma once

#include "runtime/compiler/cpu/cursor.h"

namespace gems::compiler {

/// The operation on its two arguments that is the whole of the combiner, if there is one.
mlir::Operation* only_operation_of(tt::ReduceOp op);

/// The value that changes nothing, if the combiner is a well-known one.
mlir::TypedAttr identity_of(tt::ReduceOp op);

/// One `tt.reduce` in a loop nest. Along the nest's vector axis it folds into vector registers,
/// which the nest carries; along any other axis it folds into its result's memory.
class Reduction {
 public:
  Reduction(Program& program, tt::ReduceOp op, int vector_axis);

  /// Whether several sets of registers can fold parts of a row independently.
  bool can_split() const { return !in_registers_ || identity_; }

  /// The registers at the start of a row; none if it folds into memory.
  Values start(int width);
  /// Folds in the lanes at `cursor`.
  Values step(Cursor& cursor, llvm::ArrayRef<mlir::Value> registers);
  Values merge(llvm::ArrayRef<mlir::Value> a, llvm::ArrayRef<mlir::Value> b);
  /// Folds the registers' lanes into the result for the row at `position`.
  void finish_row(const Values& position, Values registers);
  /// After the nest: makes the results known to the program.
  void publish();

  llvm::ArrayRef<Buffer> buffers() const { return buffers_; }
  std::size_t register_count() { return in_registers_ ? op_.getNumResults() : 0; }

 private:
  mlir::Value address(std::size_t result, Values position);

  Program& program_;
  tt::ReduceOp op_;
  bool in_registers_;
  mlir::TypedAttr identity_;
  llvm::SmallVector<Buffer, 2> buffers_;  ///< None if each result is one element.
  Values scalars_;
};

}  // namespace gems::compiler
