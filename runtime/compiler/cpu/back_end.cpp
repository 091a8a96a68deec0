#include "runtime/compiler/back_end.h"

#include <llvm-c/Target.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <mlir/Transforms/Passes.h>

#include "runtime/compiler/lowering/codegen.h"
#include "runtime/compiler/lowering/link.h"
#include "runtime/compiler/passes.h"

namespace gems::compiler {
namespace {

class CpuBackEnd : public BackEnd {
 public:
  explicit CpuBackEnd(const Machine& machine)
      : machine_(machine), codegen_(machine.triple(), machine.processor(), machine.features()) {}

  Passes passes() const override {
    Passes passes;
    passes.push_back(lower_tiles(machine_));
    passes.push_back(expand_halves(machine_.instructions()));
    passes.push_back(expand_math(machine_));
    passes.push_back(mlir::createCSEPass());
    passes.push_back(convert_to_llvm());
    return passes;
  }

  void generate(llvm::Module& module, KernelBinary& binary, Dump dump) const override {
    codegen_.adopt(module);
    for (llvm::Function& function : module) {
      function.setDoesNotThrow();
      function.setUWTableKind(llvm::UWTableKind::Async);  // For debuggers and profilers.
      function.addFnAttr("prefer-vector-width", "512");
      if (function.getName().starts_with("Sleef_")) {
        function.setDoesNotAccessMemory();
        function.setWillReturn();
      }
    }
    codegen_.optimize(module);
    dump("optimized.ll", [&] { return printed(module); });
    dump("assembly.s", [&] { return codegen_.assembly(*llvm::CloneModule(module)); });
    binary.code = link_shared_object(codegen_.object(module));
  }

 private:
  const Machine& machine_;
  Codegen codegen_;
};

}  // namespace

std::unique_ptr<BackEnd> cpu_back_end(std::string_view api, std::string_view arch) {
  const auto* machine = std::ranges::find(kMachines, arch, &Machine::name);
  if (api != "cpu" || machine == kMachines.end()) return nullptr;
  if (machine->is_x86()) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  } else {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
  }
  return std::make_unique<CpuBackEnd>(*machine);
}

}  // namespace gems::compiler
