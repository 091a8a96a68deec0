#pragma once

#include <map>
#include <memory>

#include "runtime/compiler/cpu/program.h"
#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler {

/// Evaluates tiles at one place in a loop nest: `width` lanes along loop `axis`, from `position`.
/// It remembers what it has emitted, so the insertion point may only move on, and inward.
class Cursor {
 public:
  struct Context {
    int axis = 0;
    const std::map<View, Buffer>* staged = nullptr;  ///< Copies to read instead, in nest order.
    /// Pointers that are contiguous along the row, as they are at its first lane.
    const std::map<View, mlir::Value>* origins = nullptr;
    const Cursor* outer = nullptr;  ///< Holds the values that are uniform in this row.
  };

  Cursor(Program& program, Values position, int width, const Context& context);
  /// For scalars.
  explicit Cursor(Program& program) : Cursor(program, {}, 1, {}) {}

  const Values& position() const { return position_; }
  int width() const { return width_; }

  /// A scalar if all lanes are known to be equal, else a vector.
  mlir::Value at(const View& view);
  /// Always `width` lanes.
  mlir::Value lanes(const View& view) { return program_.emit.widen(at(view), width_); }
  /// The first lane, as a scalar.
  mlir::Value first(const View& view);
  /// The mask of a load or store. Null if there is none, or it is known to admit every lane.
  mlir::Value mask(const View& view);

  void assume(const View& condition, bool holds);
  void assume(const View& condition, mlir::Value lanes) { values_[condition] = lanes; }
  /// Promises that the lanes lie in one run of this division, whose first lane is `first`.
  void assume_in_run(const View& division, mlir::Value first);

  /// Where `condition` holds, an unmasked store of these lanes goes past the caches.
  void bypass_caches_if(mlir::Value condition) { bypasses_ = condition; }
  void store(tt::StoreOp op);

 private:
  mlir::Value known(const View& view) const;
  mlir::Value evaluate(const View& view);
  mlir::Value read(const Buffer& buffer, llvm::ArrayRef<std::int8_t> loops);
  mlir::Value load(const View& view, tt::LoadOp op);
  mlir::Value choose(const View& view, mlir::arith::SelectOp op);
  mlir::Value load_contiguous(mlir::Value start, mlir::Type element, mlir::Value mask,
                              mlir::Value other);
  /// By how many elements each lane is beyond the last, as an i64. Null if that varies.
  mlir::Value step_of(const View& view);
  /// Null if a gather is as good.
  mlir::Value load_spaced(const View& pointers, mlir::Type element, mlir::Value mask,
                          mlir::Value other);
  /// Where the first lane of a contiguous tile of pointers points.
  mlir::Value address(const View& pointers);
  Lanes lanes_of(const View& view);
  Cursor& first_lane();

  Program& program_;
  Values position_;
  int width_;
  Context context_;
  bool in_run_ = false;
  mlir::Value bypasses_;
  std::map<View, mlir::Value> values_;
  std::unique_ptr<Cursor> first_lane_;
};

/// The parts of a mask that are joined by `and`.
llvm::SmallVector<View> conjuncts_of(const Program& program, const View& mask);

}  // namespace gems::compiler
