// A total in a narrow type stalls once it has outgrown its terms: in bf16, 256 + 1 is 256. Kernels
// written for a GPU get away with that because it adds in a tree, which a loop over vectors does
// not.
#include "runtime/compiler/arithmetic.h"
#include "runtime/compiler/dialect/tt.h"
#include "runtime/compiler/module_pass.h"
#include "runtime/compiler/passes.h"

namespace gems::compiler {

using namespace mlir;

namespace {

/// The sum or product of narrow reals that is all that `combiner` does with a source, or null.
Operation* narrow_step_of(Block& combiner, unsigned source) {
  const Value total = combiner.getTerminator()->getOperand(source);
  Operation* step = total.getDefiningOp();
  if (!isa_and_present<arith::AddFOp, arith::MulFOp>(step) || !total.hasOneUse() ||
      total.getType().getIntOrFloatBitWidth() >= 32) {
    return nullptr;
  }
  const auto only_feeds_step = [&](unsigned argument) {
    const Value value = combiner.getArgument(argument);
    return value.hasOneUse() && *value.user_begin() == step;
  };
  const unsigned sources = combiner.getNumArguments() / 2;
  return only_feeds_step(source) && only_feeds_step(sources + source) ? step : nullptr;
}

void widen_source(OpOperand& source, Operation* step) {
  Operation* fold = source.getOwner();
  Arithmetic build(fold->getLoc(), fold);
  const Type narrow = step->getResult(0).getType();
  const Type wide = build.getF32Type();
  source.set(build.resize(source.get(), wide));
  for (Value argument : step->getOperands()) argument.setType(wide);
  step->getResult(0).setType(wide);

  Value result = fold->getResult(source.getOperandNumber());
  result.setType(tt::shaped_like(result.getType(), wide));
  build.setInsertionPointAfter(fold);
  const Value rounded = build.resize(result, narrow);
  result.replaceAllUsesExcept(rounded, rounded.getDefiningOp());
}

}  // namespace

std::unique_ptr<Pass> widen_sums() {
  return ModulePass::create("widen-sums", [](ModuleOp module) {
    module.walk([](Operation* op) {
      if (!isa<tt::ReduceOp, tt::ScanOp>(op)) return;
      for (OpOperand& source : op->getOpOperands()) {
        Operation* step = narrow_step_of(op->getRegion(0).front(), source.getOperandNumber());
        if (step) widen_source(source, step);
      }
    });
    return success();
  });
}

}  // namespace gems::compiler
