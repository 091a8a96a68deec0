#pragma once

#include <map>
#include <vector>

#include "runtime/compiler/cpu/mask_bounds.h"
#include "runtime/compiler/cpu/reduction.h"
#include "runtime/compiler/cpu/sweep.h"

namespace gems::compiler {

/// Emits the innermost loops of a sweep. Masks cut a row into three stretches, each with a loop:
///
///     [0, full)       every mask holds: plain loads and stores, unrolled
///     [full, live)    masks are evaluated
///     [live, length)  every mask fails: no memory is touched, and a store has no loop at all
class RowEmitter {
 public:
  RowEmitter(Program& program, const Sweep& sweep, const std::map<View, Buffer>& staged);

  void emit_row(const Values& position);

  /// After the nest: makes the results of reductions known to the program.
  void publish();

 private:
  /// Prepares the cursor of one vector with what is known there.
  using Assumptions = llvm::function_ref<void(Cursor&)>;

  struct Stretches {
    mlir::Value full;
    mlir::Value live;
    llvm::SmallVector<View> conditions;  ///< They hold before `full`.
    llvm::SmallVector<View> masks;       ///< They fail from `live` on.
  };

  void survey();
  void choose_steps(int cost, bool is_narrow);
  Stretches find_stretches(Cursor& start);
  Values emit_plain(const Stretches& stretches, const Values& registers);
  Values emit_in_runs(const Stretches& stretches, const Values& registers);
  /// For the pointers of each store that may go past the caches: whether it does in this row.
  llvm::DenseMap<mlir::Value, mlir::Value> find_bypasses(mlir::Value row_length);
  void emit_prefetches(mlir::Value lane, mlir::Value row_length,
                       const llvm::DenseMap<mlir::Value, mlir::Value>& bypasses);
  Values emit_loop(mlir::Value begin, mlir::Value end, const Values& registers, int width,
                   int unroll, Assumptions assumptions);
  Values emit_step(Cursor& cursor, llvm::ArrayRef<mlir::Value> registers);
  mlir::Value after_done(mlir::Value lane);
  Cursor cursor_at(mlir::Value lane, int width);

  /// Calls `visit` with each reduction and its offset among the registers, and joins the results.
  Values over_reductions(llvm::function_ref<Values(Reduction&, std::size_t offset)> visit);

  Program& program_;
  Emitter& emit_;
  const Sweep& sweep_;
  const std::int64_t length_;
  const int width_;
  Cursor::Context context_;
  Values position_;
  mlir::Value begin_;  ///< The lanes before it are done already.
  std::vector<Reduction> reductions_;

  llvm::SmallVector<View> uniforms_;
  llvm::SmallVector<View> masks_;
  llvm::SmallVector<View> contiguous_;  ///< Pointers.
  std::map<View, mlir::Value> origins_;
  llvm::SmallVector<View> divisions_;  ///< Those that make runs, operands first.
  bool is_cheap_ = false;  ///< A masked step would take many times as long as a plain one.
  int unroll_ = 1;
  int plain_width_;       ///< Lanes in a step where no mask is evaluated.
  bool streams_ = false;  ///< Whether to prefetch, a little ahead, all that it reads and writes.
};

}  // namespace gems::compiler
