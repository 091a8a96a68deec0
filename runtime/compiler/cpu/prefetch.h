// What kernels do about the caches.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include "runtime/compiler/cpu/sweep.h"

namespace gems::compiler {

/// For shorter rows the processor's own prefetcher is far enough ahead.
inline constexpr std::int64_t kLongRow = 512;

/// A kernel that passes over a long row several times waits for memory in the first pass and the
/// last, and leaves it idle between them. So the second pass asks for the next row, and for the
/// lines that the store will write.
class PrefetchPlan {
 public:
  /// Takes each sweep, in order.
  void add_prefetches(Program& program, Sweep& sweep);

 private:
  llvm::DenseMap<mlir::Value, int> passes_;  ///< Over each parameter, or else each load, so far.
  llvm::DenseSet<mlir::Operation*> served_stores_;
};

/// Whether a contiguous store should write the row that starts at `row` past the caches, which
/// saves reading the lines first. Each program writes `lanes` elements, `width` at a time. Null if
/// it never should.
mlir::Value bypasses_caches(Program& program, tt::StoreOp store, mlir::Value row, mlir::Value lanes,
                            int width);

}  // namespace gems::compiler
