// On a GPU, reducing is dear and a tile lives in registers, so kernels gather a tile of partial
// results in a loop and reduce it once. Here it is the other way round.

#include "runtime/compiler/cpu/fold_accumulators.h"

#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/Matchers.h>

#include <optional>

#include "runtime/compiler/analysis/view.h"
#include "runtime/compiler/arithmetic.h"
#include "runtime/compiler/cpu/reduction.h"

namespace gems::compiler {

using namespace mlir;

namespace {

// For shorter rows, folding a vector's lanes in every turn would cost more than it saves.
constexpr std::int64_t kShortestFolded = 256;

/// `carried = mask ? update(carried, term) : carried`, of which only `reduction` is used.
struct Accumulator {
  BlockArgument carried;
  Operation* update;
  Value term;
  arith::SelectOp choice;  ///< Null if there is no mask.
  tt::ReduceOp reduction;
  TypedAttr neutral;
};

std::optional<Accumulator> as_accumulator(scf::ForOp loop, OpResult result) {
  auto reduction = result.hasOneUse() ? dyn_cast<tt::ReduceOp>(*result.user_begin()) : nullptr;
  Operation* combiner = reduction ? only_operation_of(reduction) : nullptr;
  if (combiner == nullptr) return std::nullopt;
  const std::optional<TypedAttr> neutral = arith::getNeutralElement(combiner);
  if (!neutral) return std::nullopt;
  const auto shape = tt::shape_of(result);
  if (std::cmp_not_equal(reduction.getAxis(), innermost(shape)) ||
      shape[reduction.getAxis()] < kShortestFolded ||
      isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(result))) {
    return std::nullopt;
  }

  const BlockArgument carried = loop.getRegionIterArg(result.getResultNumber());
  Value next = loop.getYieldedValues()[result.getResultNumber()];
  auto choice = next.getDefiningOp<arith::SelectOp>();
  if (choice) {
    if (!next.hasOneUse() || choice.getFalseValue() != carried) return std::nullopt;
    next = choice.getTrueValue();
  }
  Operation* update = next.getDefiningOp();
  if (update == nullptr || update->getName() != combiner->getName() || !next.hasOneUse() ||
      isa<arith::MulFOp>(update) || !llvm::is_contained(update->getOperands(), carried) ||
      !carried.hasNUses(choice ? 2 : 1)) {
    return std::nullopt;
  }
  const Value term = update->getOperand(update->getOperand(0) == carried ? 1 : 0);
  return Accumulator{carried, update, term, choice, reduction, *neutral};
}

void fold(scf::ForOp loop, OpResult result, Accumulator found) {
  Arithmetic build(found.reduction.getLoc(), loop);
  // In f64, one chain of sums is no less accurate than one for each lane was in f32.
  const Type element = getElementTypeOrSelf(result);
  const Type kept = isa<arith::AddFOp>(found.update) ? build.getF64Type() : element;
  const auto reduced = [&](Value tile) {
    Operation* copy = build.clone(*found.reduction);
    copy->setOperand(0, tile);
    return build.resize(copy->getResult(0), kept);
  };
  const TypedAttr neutral = found.neutral;

  OpOperand& initial = loop.getInitArgsMutable()[result.getResultNumber()];
  SplatElementsAttr lanes;
  const bool starts_empty = matchPattern(initial.get(), m_Constant(&lanes)) &&
                            lanes.getSplatValue<Attribute>() == neutral;
  initial.set(starts_empty ? build.resize(build.constant(found.reduction.getType(0), neutral), kept)
                           : reduced(initial.get()));
  const Type type = initial.get().getType();

  Operation* last = found.choice ? found.choice : found.update;
  build.setInsertionPoint(last);
  Value term = found.term;
  if (found.choice) {
    term = build.select(found.choice.getCondition(), term, build.constant(term.getType(), neutral));
  }
  term = reduced(term);
  found.carried.setType(type);
  Operation* yield = loop.getBody()->getTerminator();
  build.setInsertionPoint(yield);
  const OperationState next(build.getLoc(), found.update->getName(), {found.carried, term}, type);
  yield->setOperand(result.getResultNumber(), build.create(next)->getResult(0));
  if (found.choice) found.choice.erase();
  found.update->erase();

  result.setType(type);
  build.setInsertionPoint(found.reduction);
  found.reduction->getResult(0).replaceAllUsesWith(build.resize(result, element));
  found.reduction.erase();
}

}  // namespace

void fold_accumulators(tt::FuncOp kernel) {
  SmallVector<scf::ForOp> loops;
  kernel.walk([&](scf::ForOp loop) { loops.push_back(loop); });
  for (scf::ForOp loop : loops) {
    for (const OpResult result : loop.getResults()) {
      if (const auto found = as_accumulator(loop, result)) fold(loop, result, *found);
    }
  }
}

}  // namespace gems::compiler
