#pragma once

#include "runtime/registry/operator.h"

namespace gems::ops::product {

/// A call of matmul as `c[..., m, n] = a[..., m, k] * b[..., k, n]`: vectors have become matrices.
struct Matrices {
  Tensor a;
  Tensor b;
  Tensor c;

  explicit Matrices(const Call& call);
};

void matmul_generic(const Call& call, const tl::Launcher& launcher);
void matmul_reference(const Call& call);

}  // namespace gems::ops::product
