#include "runtime/compiler/simt/code/spirv.h"

#include <llvm-c/Target.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/compiler/lowering/codegen.h"
#include "runtime/core/error.h"
#include "runtime/core/file.h"

namespace gems::compiler {
namespace {

/// LLVM's SPIR-V back end keeps the numbers of blocks in a static table, by the address of their
/// function. A second module in one process may get the first one's, and then be invalid.
std::string in_child_process(llvm::function_ref<std::string()> generate) {
  const Descriptor result = memory_file("");
  const pid_t child = fork();
  if (child < 0) fail(ErrorCode::unavailable, "cannot fork: {}", llvm::sys::StrError());
  if (child == 0) {
    const auto deliver = [&]() noexcept { return write_all(result.get(), generate()); };
    if (!deliver()) std::ignore = ftruncate(result.get(), 0);
    _exit(0);
  }
  llvm::sys::RetryAfterSignal(-1, waitpid, child, nullptr, 0);
  std::string bytes = read_file(path_of(result));
  if (bytes.empty()) fail(ErrorCode::internal, "LLVM's SPIR-V back end has failed");
  return bytes;
}

class SpirvCodegen : public GpuCodegen {
 public:
  explicit SpirvCodegen(Gpu gpu)
      : GpuCodegen(std::move(gpu)),
        codegen_("spirv64v1.3-unknown-unknown", "", "", Codegen::Effort::tidy) {}

  llvm::Value* thread_id(Builder& build) const override {
    return ask(build, "_Z12get_local_idj", 0);
  }

  llvm::Value* program_id(Builder& build, unsigned axis) const override {
    return ask(build, "_Z12get_group_idj", axis);
  }

  llvm::Value* num_programs(Builder& build, unsigned axis) const override {
    return ask(build, "_Z14get_num_groupsj", axis);
  }

  llvm::Value* shuffle_xor(Builder& build, llvm::Value* word, unsigned lanes) const override {
    return together(call_builtin(build, "_Z21sub_group_shuffle_xorjj", word->getType(),
                                 {word, build.getInt32(lanes)}));
  }

  void barrier(Builder& build) const override {
    constexpr int kLocalAndGlobal = 3;
    together(
        call_builtin(build, "_Z7barrierj", build.getVoidTy(), build.getInt32(kLocalAndGlobal)));
  }

  std::string finish(llvm::Function& kernel, const KernelBinary& binary, Dump dump) const override {
    llvm::Module& module = *kernel.getParent();
    kernel.setCallingConv(llvm::CallingConv::SPIR_KERNEL);
    annotate(kernel, "reqd_work_group_size", {binary.threads, 1, 1});
    if (gpu.warp_size > 1) annotate(kernel, "intel_reqd_sub_group_size", gpu.warp_size);
    codegen_.adopt(module);
    codegen_.optimize(module);
    legalize_for_spirv(kernel);
    dump("optimized.ll", [&] { return printed(module); });
    return in_child_process([&] { return codegen_.object(module); });
  }

 private:
  static llvm::Value* ask(Builder& build, llvm::StringRef name, unsigned axis) {
    llvm::CallInst* size = call_builtin(build, name, build.getInt64Ty(), build.getInt32(axis));
    return build.CreateTrunc(size, build.getInt32Ty());
  }

  static llvm::CallInst* together(llvm::CallInst* call) {
    call->getCalledFunction()->setConvergent();
    return call;
  }

  Codegen codegen_;
};

}  // namespace

llvm::CallInst* call_builtin(GpuCodegen::Builder& build, llvm::StringRef name, llvm::Type* result,
                             llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* each : arguments) types.push_back(each->getType());
  llvm::Module& module = *build.GetInsertBlock()->getModule();
  return build.CreateCall(
      module.getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)), arguments);
}

std::unique_ptr<GpuCodegen> spirv_codegen(Gpu gpu) {
  LLVMInitializeSPIRVTargetInfo();
  LLVMInitializeSPIRVTarget();
  LLVMInitializeSPIRVTargetMC();
  LLVMInitializeSPIRVAsmPrinter();
  gpu.instructions.fma = true;
  gpu.instructions.exp2 = true;
  gpu.adds_reals = false;  // That is an extension.
  return std::make_unique<SpirvCodegen>(std::move(gpu));
}

}  // namespace gems::compiler
