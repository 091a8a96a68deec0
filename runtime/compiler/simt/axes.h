#pragma once

#include "runtime/compiler/simt/layout.h"

namespace gems::compiler::simt {

/// The bits of one of a product's three tiles, by their axes. It has none on the axis that it
/// lacks.
struct Axes {
  BitList m, n, k, batch;

  /// `names` are those of the last two dimensions, as "mk".
  Axes(mlir::Value tile, llvm::StringRef names);

  /// The bits of these names, as "m0 m1 k2"; `kNoBit` for those that the tile is too small to have.
  BitList find(llvm::StringRef names);
  /// For each bit of the result's index, this factor's.
  BitList from_result(mlir::Value result) const;

 private:
  BitList& named(char name) { return name == 'k' ? k : (name == 'm' ? m : n); }
};

}  // namespace gems::compiler::simt
