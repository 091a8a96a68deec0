#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/PatternMatch.h>

#include <optional>

#include "runtime/compiler/analysis/view.h"
#include "runtime/compiler/dialect/tt.h"
#include "runtime/compiler/module_pass.h"
#include "runtime/compiler/passes.h"

namespace gems::compiler {

using namespace mlir;

namespace {

/// The splat or constant that `tile` is a view of, if there is one.
Operation* uniform_source(Value tile) {
  Operation* op = tile.getDefiningOp();
  if (isa_and_nonnull<tt::SplatOp, arith::ConstantOp>(op)) return op;
  return op && is_view(op) ? uniform_source(op->getOperand(0)) : nullptr;
}

Value scalar_of(OpBuilder& builder, Operation* source) {
  if (auto splat = dyn_cast<tt::SplatOp>(source)) return splat.getSource();
  const auto tile = cast<SplatElementsAttr>(cast<arith::ConstantOp>(source).getValue());
  return arith::ConstantOp::create(builder, source->getLoc(), tile.getSplatValue<TypedAttr>());
}

/// The uniform amounts that are added to `carried` to give `next`, if that is all that happens.
std::optional<SmallVector<Operation*>> steps_between(Value carried, Value next) {
  SmallVector<Operation*> steps;
  while (next != carried) {
    Operation* op = next.getDefiningOp();
    if (!isa_and_nonnull<tt::AddPtrOp, arith::AddIOp>(op)) return std::nullopt;
    const int amount = isa<arith::AddIOp>(op) && !uniform_source(op->getOperand(1)) ? 0 : 1;
    steps.push_back(uniform_source(op->getOperand(amount)));
    if (!steps.back()) return std::nullopt;
    next = op->getOperand(1 - amount);
  }
  return steps;
}

Value moved_by(OpBuilder& builder, Value tile, Value offset) {
  const Location loc = tile.getLoc();
  const Value offsets =
      tt::SplatOp::create(builder, loc, tt::shaped_like(tile.getType(), offset.getType()), offset);
  if (offsets.getType() == tile.getType()) {
    return arith::AddIOp::create(builder, loc, tile, offsets);
  }
  return tt::AddPtrOp::create(builder, loc, tile, offsets);
}

/// Makes the loop carry the sum of `steps` in place of its tile number `index`.
void split(scf::ForOp loop, unsigned index, ArrayRef<Operation*> steps) {
  OpBuilder builder(loop);
  const Location loc = loop.getLoc();
  const Value start = loop.getInitArgs()[index];
  Type type = getElementTypeOrSelf(start);
  if (isa<tt::PointerType>(type)) type = builder.getI64Type();
  loop.getInitArgsMutable()[index].set(
      arith::ConstantOp::create(builder, loc, builder.getIntegerAttr(type, 0)));

  const auto retype = [&](Value offset) {
    const auto uses = llvm::to_vector(llvm::make_pointer_range(offset.getUses()));
    offset.setType(type);
    const Value tile = moved_by(builder, start, offset);
    for (OpOperand* use : uses) use->set(tile);
  };
  builder.setInsertionPointToStart(loop.getBody());
  retype(loop.getRegionIterArgs()[index]);
  builder.setInsertionPointAfter(loop);
  retype(loop.getResult(index));

  Operation* yield = loop.getBody()->getTerminator();
  builder.setInsertionPoint(yield);
  Value offset = loop.getRegionIterArgs()[index];
  for (Operation* step : steps) {
    Value amount = scalar_of(builder, step);
    if (amount.getType() != type) amount = arith::ExtSIOp::create(builder, loc, type, amount);
    offset = arith::AddIOp::create(builder, loc, offset, amount);
  }
  yield->setOperand(index, offset);
}

LogicalResult split_all(ModuleOp module) {
  // Inner loops come first: what they advance then looks like a plain step to the outer ones.
  module.walk([](scf::ForOp loop) {
    for (unsigned index = 0; index < loop.getNumResults(); ++index) {
      const Value carried = loop.getRegionIterArgs()[index];
      if (!tt::is_tile(carried)) continue;
      const auto steps = steps_between(carried, loop.getYieldedValues()[index]);
      if (steps && !steps->empty()) split(loop, index, *steps);
    }
  });
  return success();
}

}  // namespace

std::unique_ptr<Pass> split_carried_offsets() {
  return ModulePass::create("split-carried-offsets", split_all);
}

}  // namespace gems::compiler
