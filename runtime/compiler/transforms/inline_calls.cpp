#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/IRMapping.h>
#include <mlir/Transforms/RegionUtils.h>

#include "runtime/compiler/dialect/tt.h"
#include "runtime/compiler/module_pass.h"
#include "runtime/compiler/passes.h"

namespace gems::compiler {

using namespace mlir;

namespace {

constexpr std::int64_t kMostOperations = 1'000'000;
constexpr int kDeepestNesting = 256;

tt::FuncOp callee_of(tt::CallOp call, SymbolTableCollection& symbols) {
  return symbols.lookupNearestSymbolFrom<tt::FuncOp>(call, call.getCalleeAttr());
}

/// Holds a kernel to the limits as it will be once its calls are inlined. A few functions that each
/// call the next twice would otherwise fill the memory first.
class Gauge {
 public:
  explicit Gauge(SymbolTableCollection& symbols) : symbols_(symbols) {}

  /// Counts what `parent` holds, which `depth` regions and calls enclose. It ends at the limit.
  LogicalResult measure(Operation* parent, int depth) {
    for (Region& region : parent->getRegions()) {
      for (Operation& op : region.getOps()) {
        if (failed(count(op, depth))) return failure();
      }
    }
    return success();
  }

 private:
  LogicalResult count(Operation& op, int depth) {
    if (++operations_ > kMostOperations) {
      return op.emitError("the kernel has more than ")
             << kMostOperations << " operations, with its calls inlined. Unroll less, or split it";
    }
    if (isa<ModuleOp, tt::FuncOp>(op)) return op.emitOpError("is not supported in a kernel");
    auto call = dyn_cast<tt::CallOp>(op);
    if (!call && op.getNumRegions() == 0) return success();
    if (depth == kDeepestNesting) {
      return op.emitOpError(call ? "is recursive or nested too deeply" : "is nested too deeply")
             << ": loops, branches and calls nest at most " << kDeepestNesting << " deep";
    }
    return measure(call ? callee_of(call, symbols_).getOperation() : &op, depth + 1);
  }

  SymbolTableCollection& symbols_;
  std::int64_t operations_ = 0;
};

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

void inline_into(tt::FuncOp function, SymbolTableCollection& symbols) {
  SmallVector<tt::CallOp> calls;
  function.walk([&](tt::CallOp call) { calls.push_back(call); });
  for (const tt::CallOp call : calls) {
    const tt::FuncOp callee = callee_of(call, symbols);
    inline_into(callee, symbols);
    inline_call(call, callee);
  }
}

LogicalResult inline_all(ModuleOp module) {
  auto functions = llvm::to_vector(module.getOps<tt::FuncOp>());
  const auto is_kernel = [&](tt::FuncOp function) {
    return functions.size() == 1 || function.getSymVisibility().value_or("public") == "public";
  };
  // In such a block MLIR lets a value depend on itself, which no pass could stand.
  IRRewriter rewriter(module.getContext());
  std::ignore = eraseUnreachableBlocks(rewriter, module.getBodyRegion());
  SymbolTableCollection symbols;
  Gauge gauge(symbols);
  for (const tt::FuncOp function : llvm::make_filter_range(functions, is_kernel)) {
    if (failed(gauge.measure(function, 0))) return failure();
    inline_into(function, symbols);
  }
  for (tt::FuncOp function : functions) {
    if (!is_kernel(function)) function.erase();
  }
  return success();
}

}  // namespace

std::unique_ptr<Pass> inline_calls() { return ModulePass::create("inline-calls", inline_all); }

}  // namespace gems::compiler
