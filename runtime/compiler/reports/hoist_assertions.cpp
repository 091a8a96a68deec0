// A combiner also runs on lanes that hold nothing, so it cannot report. Instead the number of the
// first assertion that failed is folded along with the values, and is checked afterwards.

#include <mlir/Dialect/SCF/IR/SCF.h>

#include "runtime/compiler/arithmetic.h"
#include "runtime/compiler/dialect/tt.h"
#include "runtime/compiler/module_pass.h"
#include "runtime/compiler/passes.h"

namespace gems::compiler {

using namespace mlir;
using Predicate = Arithmetic::Predicate;

namespace {

bool holds_assertion(Operation* op) {
  return op->walk([](tt::AssertOp) { return WalkResult::interrupt(); }).wasInterrupted();
}

void append_operand(Operation* op, Value value) { op->insertOperands(op->getNumOperands(), value); }

/// Replaces `op` with the same operation and one more result, which it gives.
Value append_result(Operation* op, Type type) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), op->getResultTypes(),
                       op->getAttrs());
  state.addTypes(type);
  for (Region& region : op->getRegions()) state.addRegion()->takeBody(region);
  Operation* wider = OpBuilder(op).create(state);
  op->replaceAllUsesWith(wider->getResults().drop_back());
  op->erase();
  return wider->getResults().back();
}

/// Rewrites one reduction or scan. A "failure" is an assertion's number, from 1 on, or 0.
class Hoisting {
 public:
  explicit Hoisting(Operation* fold) : b_(fold->getLoc(), fold) {
    const Type i32 = b_.getI32Type();
    const unsigned sources = fold->getNumOperands();
    append_operand(fold, b_.integer(tt::shaped_like(fold->getOperand(0).getType(), i32), 0));

    Block& combiner = fold->getRegion(0).front();
    const Value left = combiner.insertArgument(sources, i32, b_.getLoc());
    const Value right = combiner.addArgument(i32, b_.getLoc());
    b_.setInsertionPointToStart(&combiner);
    carry_through(combiner, first_of(left, right));

    const Value failures = append_result(fold, tt::shaped_like(fold->getResult(0).getType(), i32));
    b_.setInsertionPointAfterValue(failures);
    for (std::int64_t number = 1; const auto& [location, message] : assertions_) {
      b_.setLoc(location);
      tt::AssertOp::create(b_, b_.compare(Predicate::ne, failures, number++), message);
    }
  }

 private:
  Value first_of(Value a, Value b) { return b_.select(b_.compare(Predicate::ne, a, 0), a, b); }

  /// Has the block pass on the failure so far, which is `failure` at its start.
  void carry_through(Block& block, Value failure) {
    for (Operation& op : llvm::make_early_inc_range(block)) {
      if (auto assertion = dyn_cast<tt::AssertOp>(op)) {
        failure = absorb(assertion, failure);
      } else if (holds_assertion(&op)) {
        failure = carry_through(&op, failure);
      }
    }
    Operation* last = block.getTerminator();
    if (auto branch = dyn_cast<BranchOpInterface>(last)) {
      for (const unsigned target : llvm::seq(last->getNumSuccessors())) {
        branch.getSuccessorOperands(target).append(failure);
      }
    } else {
      append_operand(last, failure);
    }
  }

  /// The same for a branch or a loop. Gives the failure after it.
  Value carry_through(Operation* op, Value failure) {
    if (auto choice = dyn_cast<scf::IfOp>(op)) {
      scf::IfOp::ensureTerminator(choice.getElseRegion(), b_, op->getLoc());
    }
    const bool is_loop = isa<scf::ForOp, scf::WhileOp>(op);
    if (is_loop) append_operand(op, failure);
    for (Region& region : op->getRegions()) {
      for (Block& block : region) {
        const bool receives = is_loop || !block.isEntryBlock();
        carry_through(block,
                      receives ? block.addArgument(failure.getType(), op->getLoc()) : failure);
      }
    }
    return append_result(op, failure.getType());
  }

  Value absorb(tt::AssertOp assertion, Value failure) {
    assertions_.emplace_back(assertion.getLoc(), assertion.getMessageAttr());
    b_.setInsertionPoint(assertion);
    const Value none = b_.integer(failure.getType(), 0);
    const Value number = b_.integer(failure.getType(), std::ssize(assertions_));
    failure = first_of(failure, b_.select(assertion.getCondition(), none, number));
    assertion.erase();
    return failure;
  }

  Arithmetic b_;
  SmallVector<std::pair<Location, StringAttr>> assertions_;
};

LogicalResult hoist_all(ModuleOp module) {
  const auto visit = [](Operation* op) -> WalkResult {
    if (isa<tt::PrintOp>(op) &&
        (op->getParentOfType<tt::ReduceOp>() || op->getParentOfType<tt::ScanOp>())) {
      return op->emitOpError("is not supported in a combiner. Print its sources or its results");
    }
    if (isa<tt::ReduceOp, tt::ScanOp>(op) && holds_assertion(op)) const Hoisting hoisting(op);
    return WalkResult::advance();
  };
  return failure(module.walk(visit).wasInterrupted());
}

}  // namespace

std::unique_ptr<Pass> hoist_assertions() {
  return ModulePass::create("hoist-assertions", hoist_all);
}

}  // namespace gems::compiler
