#pragma once

#include "ops/common/loops.h"
#include "runtime/registry/operator.h"

namespace gems::ops::normalization {

/// The dimension that softmax runs along.
DimSet softmax_dims(const Call& call);

void softmax_generic(const Call& call, const tl::Launcher& launcher);
void softmax_reference(const Call& call);

/// A call of layer_norm or of rms_norm, which is the same without the mean and the bias.
struct Norm {
  const Tensor& input;
  DimSet dims;
  const Tensor* weight;
  const Tensor* bias;
  double eps;
  bool centres;

  /// Both throw if the shapes or types do not fit.
  static Norm layer(const Call& call);
  static Norm rms(const Call& call);
};

void norm_generic(const Norm& norm, const Call& call, const tl::Launcher& launcher);
void norm_reference(const Norm& norm, const Tensor& out);

}  // namespace gems::ops::normalization
