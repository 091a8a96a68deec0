// Where the loops of a product find its factors: packed into scratch memory, or where they lie.
#pragma once

#include <functional>

#include "runtime/compiler/cpu/cursor.h"
#include "runtime/compiler/cpu/extents.h"

namespace gems::compiler {

/// One matrix of a batch.
Buffer matrix_of(Emitter& emit, Buffer batch, mlir::Value index);

/// The first factor. It is packed by rows, unless that would be a gather and each of its addresses
/// is a row's plus a column's, as those of a convolution's image are. Then it stays where it is.
class LeftFactor {
 public:
  /// Only lanes within `extents` may be relied on, and if it is packed, `packed_columns` columns.
  LeftFactor(Program& program, mlir::Value tile, mlir::Type element, const Values& extents,
             mlir::Value packed_columns, bool must_pack);

  bool is_packed() const { return edges_.empty(); }
  const Buffer& packed() const { return packed_; }
  /// One of a batch. If `element` is wider than what is packed, each is a pair of those.
  LeftFactor matrix(mlir::Value index, mlir::Type element) const;

  /// Gives a function from a column to the addresses of its elements in `count` rows.
  std::function<Values(mlir::Value column)> rows(mlir::Value first, int count) const;

 private:
  void tabulate(Program& program, const View& load, llvm::ArrayRef<std::int64_t> shape,
                const Values& extents);

  Emitter& emit_;
  Buffer packed_;
  /// The addresses of the first column and of the first row, if it stays where it is.
  llvm::SmallVector<Buffer, 2> edges_;
  mlir::Value last_row_;
};

/// A second factor that is evaluated inside the product's loops, since it is used too few times to
/// repay packing.
class StreamedFactor {
 public:
  /// The dimension along which all that `tile` reads is contiguous, if it is cheap to evaluate.
  /// Else -1.
  static int axis_of(Program& program, mlir::Value tile);

  StreamedFactor(Program& program, mlir::Value tile, mlir::Type element, int axis);

  /// Gives `width` lanes from a row and a column on.
  using Reader = llvm::function_ref<mlir::Value(mlir::Value row, mlir::Value column, int width)>;
  using Step = llvm::function_ref<Values(mlir::Value row, Reader read, const Values& carried)>;

  /// Loops over `rows` rows. The body reads no column from `end_column` on.
  Values loop(mlir::Value rows, int step, mlir::Value end_column, const Values& initial,
              Step body) const;
  void prefetch(mlir::Value row, mlir::Value column, std::int64_t lanes) const;

 private:
  Program& program_;
  mlir::Value tile_;
  mlir::Type element_;
  int axis_;
  Interior interior_;
};

/// The memory that a factor will be loaded from in the loop's next turn. Packing would wait for it,
/// so each of so many pauses in the product asks for a little.
class NextFactor {
 public:
  NextFactor(Program& program, tt::DotOp dot, mlir::Value factor, const Values& extents,
             mlir::Value pauses);

  void prefetch_share(mlir::Value pause) const;

 private:
  Program& program_;
  mlir::Value pointers_;
  int across_ = 0;
  // Rows are cut into pieces.
  std::int64_t piece_bytes_ = 0;
  std::int64_t pieces_in_row_ = 0;
  mlir::Value pieces_;
  mlir::Value pieces_per_pause_;
};

}  // namespace gems::compiler
