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

/// The largest blocks. One of K must divide a run of terms.
inline constexpr Knob kBlockM{.name = "block_m", .least = 1, .most = 1024};
inline constexpr Knob kBlockN{.name = "block_n", .least = 1, .most = 1024};
inline constexpr Knob kBlockK{.name = "block_k", .least = 4, .most = 256};

void matmul_generic(const Call& call, const tl::Launcher& launcher);
void matmul_reference(const Call& call);

}  // namespace gems::ops::product
