// The memory that trials work on.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "runtime/registry/operator.h"

namespace gems {

/// A prepared call again, with memory of its own for all that it writes. What it only reads is the
/// caller's. Tensors keep their alignment, and their strides but for vast gaps; a call that is in
/// place stays so.
class Scratch {
 public:
  Scratch(const Operator& op, const Call& original);

  const Call& call() const { return *call_; }
  /// Whether a run changes what the next one reads.
  bool changes_inputs() const { return !inputs_.empty(); }
  /// The bytes that it would take.
  static std::uint64_t size_for(const Operator& op, const Call& original);

  /// Gives the inputs their first elements again.
  void restore() const;
  /// The same, and overwrites the results, so that none is left from an earlier run.
  void reset() const;
  /// Row-major copies on the CPU of all that is written.
  std::vector<Tensor> snapshot() const;

 private:
  struct Copy {
    Tensor original;
    Tensor scratch;
  };

  std::vector<Copy> written_;
  std::vector<Copy> inputs_;  ///< Those of them that are read too.
  std::unique_ptr<Substitution> call_;
};

/// Whether two snapshots differ by no more than sums in another order do.
bool agree(const std::vector<Tensor>& a, const std::vector<Tensor>& b, DType works_in);

/// A tensor on `device` like the placeholder. Reals are between 0 and 1, about half the booleans
/// are true, and each integer is `integer`.
Tensor made_up(const Tensor& placeholder, Device device, std::int64_t integer);

}  // namespace gems
