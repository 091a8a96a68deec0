#pragma once

#include <llvm/ADT/DenseMap.h>

#include <cstdint>
#include <tuple>

#include "runtime/compiler/analysis/view.h"

namespace gems::compiler {

/// How a value changes from one lane to the next.
enum class Lanes : std::uint8_t {
  uniform,
  /// Each lane is one more than the last; for a pointer, one element further. Like Triton, we
  /// assume that such an offset of 32 bits or more does not wrap around within a tile.
  affine,
  varying,
};

/// Classifies integers, pointers, masks and all else along one loop.
class LaneAnalysis {
 public:
  /// Division by a constant under `shortest_run` does not count as making runs.
  explicit LaneAnalysis(int shortest_run) : shortest_run_(shortest_run) {}

  /// With `in_run`, the answer holds between multiples of each divisor only: there `i / n` is
  /// uniform and `i % n` is affine.
  Lanes along(const View& view, int loop, bool in_run = false);

  /// Whether `view` is such an `i / n` or `i % n`.
  bool makes_runs(const View& view, int loop);

 private:
  Lanes classify(const View& view, int loop, bool in_run);

  int shortest_run_;
  llvm::DenseMap<std::tuple<mlir::Value, int, int>, Lanes> known_;
};

}  // namespace gems::compiler
