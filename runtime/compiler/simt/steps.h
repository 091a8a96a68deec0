// How integers, pointers and masks change along a tile, which tells where an access is contiguous
// and aligned. As in Triton, offsets of 32 bits or more are taken not to wrap round.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <optional>

#include "runtime/compiler/analysis/access.h"
#include "runtime/compiler/simt/layout.h"

namespace gems::compiler::simt {

/// The most bytes that a thread moves at once, in any memory.
inline constexpr std::int64_t kWidestAccess = 16;

/// A number, of which at least the trailing zero bits are known.
struct Amount {
  static constexpr int kAllZeros = 64;

  int zeros = 0;
  std::optional<std::int64_t> exact = std::nullopt;

  static Amount of(std::int64_t value) { return {std::countr_zero<std::uint64_t>(value), value}; }
  bool is_zero() const { return exact == 0; }
  bool operator==(const Amount&) const = default;
};

/// Pointers count in bytes.
struct Steps {
  /// The element at index 0.
  Amount first;
  /// What setting each bit of the index adds, whatever the other bits are.
  llvm::SmallVector<Amount, 12> by_bit;
  /// Whether no element is negative.
  bool is_natural = false;

  /// The trailing zeros of every element whose index has none of the bits `clear`.
  int zeros(Bits clear = 0) const;
  /// The bits that count through elements `unit` apart, lowest first.
  BitList run(std::int64_t unit) const;
  bool operator==(const Steps&) const = default;
};

/// How a load or a store can move several elements at once.
struct Contiguity {
  /// The bits that count through neighbouring elements, lowest first.
  BitList run;
  /// So many of those make aligned vectors of at most 128 bits, which the mask never cuts.
  std::size_t vector_bits = 0;
};

class StepAnalysis {
 public:
  explicit StepAnalysis(tt::FuncOp kernel);

  Steps of(mlir::Value value) const;
  Contiguity contiguity_of(const Access& access) const;
  /// What each bit of the index adds to `pointers`, where that is certain. A hint is not enough for
  /// this, since authors also give it where it holds only within a vector.
  std::optional<std::int64_t> distance(mlir::Value pointers, Bit bit) const;

 private:
  void visit(mlir::Region& region);
  void visit(mlir::Operation* op);
  /// Keeps only what also holds for the `sources`, and tells whether that lost anything.
  bool admit(mlir::ValueRange values, mlir::ValueRange sources);
  Steps derive(mlir::OpResult result) const;

  llvm::DenseMap<mlir::Value, Steps> known_;
  bool has_hinted_runs_ = false;
};

/// Of one element in memory.
std::int64_t bytes_behind(mlir::Value pointers);

}  // namespace gems::compiler::simt
