#include "runtime/compiler/analysis/next_turn.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/IRMapping.h>

#include "runtime/compiler/analysis/view.h"

namespace gems::compiler {

using namespace mlir;

namespace {

/// Copies what `value` is computed from in `body`, taking the body's arguments from `argument`.
Value recompute(OpBuilder& builder, Block* body, Value value, IRMapping& copies,
                function_ref<Value(BlockArgument)> argument) {
  if (value.getParentBlock() != body) return value;
  if (copies.contains(value)) return copies.lookup(value);
  if (const auto given = dyn_cast<BlockArgument>(value)) return argument(given);
  Operation* op = value.getDefiningOp();
  if (!is_index_arithmetic(op)) return {};
  for (const Value operand : op->getOperands()) {
    const Value copy = recompute(builder, body, operand, copies, argument);
    if (!copy) return {};
    copies.map(operand, copy);
  }
  return builder.clone(*op, copies)->getResult(0);
}

}  // namespace

Value in_next_turn(OpBuilder& builder, Value value) {
  Block* body = builder.getInsertionBlock();
  auto loop = dyn_cast<scf::ForOp>(body->getParentOp());
  if (!loop || value.getParentBlock() != body) return {};
  IRMapping now;
  IRMapping next;
  return recompute(builder, body, value, next, [&](BlockArgument carried) -> Value {
    if (carried == loop.getInductionVar()) {
      return arith::AddIOp::create(builder, loop.getLoc(), carried, loop.getStep());
    }
    return recompute(builder, body, loop.getTiedLoopYieldedValue(carried)->get(), now,
                     [](BlockArgument same) -> Value { return same; });
  });
}

}  // namespace gems::compiler
