#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/IRMapping.h>

#include "runtime/compiler/dialect/tt.h"
#include "runtime/compiler/module_pass.h"
#include "runtime/compiler/passes.h"

namespace gems::compiler {

using namespace mlir;

namespace {

/// Replaces `call` with a copy of `callee`, which holds no calls.
void inline_call(tt::CallOp call, tt::FuncOp callee) {
  IRRewriter rewriter(call);
  auto nested = scf::ExecuteRegionOp::create(rewriter, call.getLoc(), call.getResultTypes());
  Region& body = nested.getRegion();
  IRMapping arguments;
  arguments.map(callee.getArguments(), call.getValues());
  callee.getBody().cloneInto(&body, arguments);
  body.walk([&](Operation* op) { op->setLoc(CallSiteLoc::get(op->getLoc(), call.getLoc())); });
  for (tt::ReturnOp last : llvm::to_vector(body.getOps<tt::ReturnOp>())) {
    rewriter.setInsertionPoint(last);
    rewriter.replaceOpWithNewOp<scf::YieldOp>(last, last.getValues());
  }
  rewriter.replaceOp(call, nested);
  if (!body.hasOneBlock()) return;
  Operation* yield = body.front().getTerminator();
  rewriter.inlineBlockBefore(&body.front(), nested);
  rewriter.replaceOp(nested, yield->getOperands());
  yield->erase();
}

/// `callers` are the functions on the way here.
LogicalResult inline_into(tt::FuncOp function, SmallVector<tt::FuncOp> callers) {
  constexpr std::size_t kDeepest = 256;
  callers.push_back(function);
  SmallVector<tt::CallOp> calls;
  function.walk([&](tt::CallOp call) { calls.push_back(call); });
  for (tt::CallOp call : calls) {
    auto callee = SymbolTable::lookupNearestSymbolFrom<tt::FuncOp>(call, call.getCalleeAttr());
    if (llvm::is_contained(callers, callee) || callers.size() > kDeepest) {
      return call.emitOpError("is recursive or nested too deeply, and a kernel has no stack");
    }
    if (failed(inline_into(callee, callers))) return failure();
    inline_call(call, callee);
  }
  return success();
}

LogicalResult inline_all(ModuleOp module) {
  auto functions = llvm::to_vector(module.getOps<tt::FuncOp>());
  const auto is_kernel = [&](tt::FuncOp function) {
    return functions.size() == 1 || function.getSymVisibility().value_or("public") == "public";
  };
  for (const tt::FuncOp function : functions) {
    if (is_kernel(function) && failed(inline_into(function, {}))) return failure();
  }
  for (tt::FuncOp function : functions) {
    if (!is_kernel(function)) function.erase();
  }
  return success();
}

}  // namespace

std::unique_ptr<Pass> inline_calls() { return ModulePass::create("inline-calls", inline_all); }

}  // namespace gems::compiler
