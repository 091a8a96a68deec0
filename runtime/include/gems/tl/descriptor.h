// Blocks of a strided tensor: Triton's tensor descriptors and block pointers.
#pragma once

#include <vector>

#include "gems/tl/core.h"

namespace gems::tl {

/// Works out the pointers to a block, and the mask that keeps it within its tensor.
class GEMS_API TensorDescriptor {
 public:
  /// One for each dimension.
  using Integers = std::vector<Operand>;

  /// Strides count elements. A load gives `padding` outside the tensor.
  TensorDescriptor(const Operand& base, const Integers& shape, const Integers& strides, Dims block,
                   const Operand& padding = 0);

  // An offset says where the block starts, and may be negative. Or it is a tile with an index for
  // each of the block's positions in that dimension, which gathers or scatters.

  Value load(const Integers& offsets, Location at = Location::current()) const;
  void store(const Integers& offsets, const Operand& value) const;

  /// For other accesses: `atomic_add(d.pointers({i, j}), value, d.mask({i, j}))`.
  Value pointers(const Integers& offsets, Location at = Location::current()) const;
  Value mask(const Integers& offsets, Location at = Location::current()) const;

 private:
  /// The block's indices in each dimension, shaped to broadcast against each other.
  Values indices(const Integers& offsets, const Location& at) const;

  Value base_;
  Values shape_;
  Values strides_;
  Dims block_;
  Value padding_;
};

}  // namespace gems::tl
