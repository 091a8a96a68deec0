#pragma once

#include "runtime/compiler/simt/code/gpu_codegen.h"

namespace gems::compiler {

/// Writes SPIR-V 1.3 for OpenCL and Level Zero. It fills in what all such devices have in common.
std::unique_ptr<GpuCodegen> spirv_codegen(Gpu gpu);

/// Rewrites the instructions that LLVM's SPIR-V back end refuses or gets wrong.
void legalize_for_spirv(llvm::Function& kernel);

/// Calls a function of OpenCL C, by its mangled name.
llvm::CallInst* call_builtin(GpuCodegen::Builder& build, llvm::StringRef name, llvm::Type* result,
                             llvm::ArrayRef<llvm::Value*> arguments);

}  // namespace gems::compiler
