// At the edge of a matrix most of a block may be idle. Masks say how much, so that a product costs
// what its matrices do, whatever its blocks are.
#pragma once

#include "runtime/compiler/cpu/program.h"
#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler {

/// For each dimension of `tile`, a count of lanes beyond which none has any effect on memory. The
/// counts are computed just before the operation `here`.
Values wanted_extents(Program& program, mlir::Value tile, mlir::Operation* here);
/// The same for what `store` writes.
Values stored_extents(Program& program, tt::StoreOp store);

/// The load that `tile` is a converted or transposed copy of, if it has not been done yet.
std::optional<View> load_behind(const Program& program, mlir::Value tile);

/// Those of the loads behind `tile` that are contiguous along `axis`.
llvm::SmallVector<View> contiguous_pointers(Program& program, const View& tile, int axis);

/// Whether it is a constant with 0 in every lane.
bool is_zero(mlir::Value tile);
/// A count of lanes along `dim` beyond which `tile` is all zeros.
mlir::Value nonzero_extent(Program& program, mlir::Value tile, int dim);

/// The corner of a nest in which the loads behind some tiles need no masks.
class Interior {
 public:
  Interior(Program& program, llvm::ArrayRef<std::int64_t> shape, llvm::ArrayRef<View> tiles);

  /// So many lanes of one of the tiles, along `axis`. If they may lie outside, masks are evaluated.
  mlir::Value read(const View& tile, const Values& position, int axis, int width,
                   bool is_inside = true) const;
  bool is_everything() const { return conditions_.empty(); }

  Values extents;
  bool has_other_conditions = false;  ///< These are evaluated inside too.

 private:
  Program& program_;
  llvm::SmallVector<View> conditions_;
};

}  // namespace gems::compiler
