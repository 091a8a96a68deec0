#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallPtrSet.h>

#include "runtime/compiler/analysis/lanes.h"
#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler {

/// Whether `op`, or anything in it, may write memory and then let the program go on.
bool writes_memory(mlir::Operation* op);

/// Decides which lanewise tiles are kept in scratch memory, where they are defined. All others are
/// evaluated again, a vector at a time, inside each loop that reads them.
class StoragePlan {
 public:
  StoragePlan(tt::FuncOp kernel, LaneAnalysis& lanes);

  bool keeps(mlir::Value tile) { return usage_of(tile).kept; }

  /// Whether a store that shares its loop with loads must first check that they do not overlap.
  /// If so, the store and each such load are one contiguous range.
  bool stores_must_check() const { return !lanewise_; }

 private:
  using Operations = llvm::SmallPtrSet<mlir::Operation*, 4>;

  struct Usage {
    Operations readers;     ///< The operations whose loops evaluate it.
    bool repeated = false;  ///< A reader sees it at several positions.
    bool kept = false;
  };

  Usage usage_of(mlir::Value tile);
  /// Whether it is never kept, so that its readers can see its pattern. Integers that have none are
  /// data like any other.
  bool is_index(mlir::Value tile);
  int cost_to_evaluate(mlir::Value tile);
  /// The loads of its own size that `tile` would evaluate where it stands.
  Operations loads_in(mlir::Value tile);
  /// Whether `load`, if it could be done at `from`, can be done in the loop of `reader`.
  bool can_delay(tt::LoadOp load, mlir::Operation* from, mlir::Operation* reader);
  bool is_one_range(mlir::Value pointers);

  LaneAnalysis& lanes_;
  bool lanewise_;
  llvm::DenseMap<mlir::Operation*, int> writes_before_;  ///< Within the operation's block.
  llvm::DenseMap<mlir::Value, Usage> usages_;
  llvm::DenseMap<mlir::Value, int> costs_;
  llvm::DenseMap<mlir::Value, Operations> loads_;
};

}  // namespace gems::compiler
