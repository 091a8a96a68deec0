#pragma once

#include "runtime/compiler/arithmetic.h"
#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler {

/// Arithmetic on tiles, and their rearrangement.
class TileBuilder : public Arithmetic {
 public:
  using Arithmetic::Arithmetic;
  using Shape = llvm::ArrayRef<std::int64_t>;

  Value reshape(Value tile, Shape shape);
  Value broadcast(Value tile, Shape shape);
  Value permute(Value tile, llvm::ArrayRef<int> order);
  /// Exchanges the last two dimensions.
  Value transpose(Value tile);
  Value join(Value first, Value second);
};

}  // namespace gems::compiler
