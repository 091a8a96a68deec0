// The longer parts of expand-operations. Each builds what replaces the operation. It gives null
// after reporting why it cannot.
#pragma once

#include "runtime/compiler/transforms/tile_builder.h"

namespace gems::compiler {

/// An operation of the `math` dialect if there is one, else a call by the C library's name.
mlir::Value expand(TileBuilder& build, tt::ExternOp op);

/// A `tt.dot` in f32.
mlir::Value expand(TileBuilder& build, tt::DotScaledOp op);

}  // namespace gems::compiler
