#include <llvm/Support/FormatVariadic.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/IR/TypeUtilities.h>

#include <array>

#include "runtime/compiler/cpu/inline_math.h"
#include "runtime/compiler/module_pass.h"
#include "runtime/compiler/passes.h"

namespace gems::compiler {

using namespace mlir;

namespace {

// Named alike in SLEEF and in the math dialect, but that MLIR's pow is powf.
constexpr std::array kSleefFunctions{"acos",  "acosh", "asin",  "asinh", "atan",  "atan2",
                                     "atanh", "cbrt",  "cos",   "cosh",  "erf",   "erfc",
                                     "exp",   "exp2",  "expm1", "log",   "log10", "log1p",
                                     "log2",  "pow",   "sin",   "sinh",  "tan",   "tanh"};

/// Calls SLEEF on as many whole registers as the operands take. Null if it has no such function.
Value call_sleef(Emitter& emit, const Machine& machine, ModuleOp module, Operation* op) {
  const StringRef name = isa<math::PowFOp>(op) ? "pow" : op->getName().stripDialect();
  if (!llvm::is_contained(kSleefFunctions, name)) return {};
  const Type element = getElementTypeOrSelf(op->getResult(0));
  const int lanes = element.isF32() ? machine.lanes : machine.lanes / 2;
  const std::string symbol =
      llvm::formatv("Sleef_{0}{1}{2}_u{3}{4}", name, element.isF32() ? "f" : "d", lanes,
                    name == "erfc" ? 15 : 10, machine.sleef_suffix);

  auto function = module.lookupSymbol<LLVM::LLVMFuncOp>(symbol);
  if (!function) {
    const Type type = Emitter::vector_of(element, lanes);
    const SmallVector<Type> parameters(op->getNumOperands(), type);
    auto at_end = OpBuilder::atBlockEnd(module.getBody());
    function = LLVM::LLVMFuncOp::create(at_end, op->getLoc(), symbol,
                                        LLVM::LLVMFunctionType::get(type, parameters));
  }

  const int width = width_of(op->getResult(0));
  const auto call_from = [&](int first) {
    const Values registers = llvm::map_to_vector(op->getOperands(), [&](Value value) {
      if (width == 1) return emit.widen(value, lanes);
      return emit.shuffle(value, value, lanes, [&](int lane) { return first + lane % width; });
    });
    return LLVM::CallOp::create(emit, function, registers).getResult();
  };
  // A vector of f64 takes two registers.
  const Value low = call_from(0);
  return emit.shuffle(low, width > lanes ? call_from(lanes) : low, width, [](int i) { return i; });
}

}  // namespace

std::unique_ptr<Pass> expand_math(const Machine& machine) {
  return ModulePass::create("expand-math", [&machine](ModuleOp module) {
    module.walk([&](Operation* op) {
      if (!isa<math::MathDialect>(op->getDialect())) return;
      Emitter emit(op->getLoc(), op);
      Value result = inline_math(emit, machine, op);
      if (!result) result = call_sleef(emit, machine, module, op);
      if (!result) return;  // LLVM has an instruction for it.
      op->replaceAllUsesWith(ValueRange(result));
      op->erase();
    });
    return success();
  });
}

}  // namespace gems::compiler
