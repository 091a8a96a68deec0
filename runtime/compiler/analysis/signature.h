#pragma once

#include <mlir/IR/BuiltinOps.h>

#include "runtime/compiler/passes.h"
#include "runtime/kernel/protocol.h"

namespace gems::compiler {

/// The name, parameters, sites and cost of the kernel, after the front end.
KernelBinary describe_kernel(mlir::ModuleOp module, const Reports& reports);

/// The optional types that the module holds, as values or behind pointers.
Capabilities types_in(mlir::ModuleOp module);

}  // namespace gems::compiler
