#pragma once

#include <mlir/IR/BuiltinOps.h>

#include "runtime/kernel/protocol.h"

namespace gems::compiler {

/// The name, parameters and cost of the kernel in a checked module.
KernelBinary describe_kernel(mlir::ModuleOp module);

/// The optional types that the module holds, as values or behind pointers.
Capabilities types_in(mlir::ModuleOp module);

}  // namespace gems::compiler
