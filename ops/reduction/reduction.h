#pragma once

#include "ops/common/loops.h"
#include "runtime/registry/operator.h"

namespace gems::ops::reduction {

/// What the schemas of all reductions start with: the input, `dim` and `keepdim`.
struct Reduction {
  const Tensor& input;
  DimSet dims;

  /// Throws if a dimension is out of range or repeated.
  explicit Reduction(const Call& call);

  /// The result's shape.
  Dims shape(bool keepdim) const;
  /// `call.out`, with the reduced dimensions in it.
  Tensor with_all_dims(const Tensor& out) const;
};

enum class Fold : std::uint8_t { sum, amax, argmax };

void launch(Fold fold, const Call& call, const tl::Launcher& launcher);

void sum_reference(const Call& call);
void amax_reference(const Call& call);
void argmax_reference(const Call& call);

}  // namespace gems::ops::reduction
