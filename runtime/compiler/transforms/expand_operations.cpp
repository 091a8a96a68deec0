#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

#include "runtime/compiler/module_pass.h"
#include "runtime/compiler/passes.h"
#include "runtime/compiler/transforms/expansions.h"

namespace gems::compiler {

using namespace mlir;
using Predicate = Arithmetic::Predicate;

namespace {

Value expand(TileBuilder& build, tt::ClampFOp op) {
  if (op.getPropagateNan() == tt::NanPolicy::k_all) {
    return build.op<arith::MinimumFOp>(build.op<arith::MaximumFOp>(op.getX(), op.getLow()),
                                       op.getHigh());
  }
  return build.op<arith::MinNumFOp>(build.op<arith::MaxNumFOp>(op.getX(), op.getLow()),
                                    op.getHigh());
}

Value expand(TileBuilder& build, tt::CatOp op) {
  auto order = llvm::to_vector(llvm::seq<int>(static_cast<int>(tt::shape_of(op).size()) + 1));
  std::ranges::rotate(order, order.end() - 1);
  return build.reshape(build.permute(build.join(op.getFirst(), op.getSecond()), order),
                       tt::shape_of(op));
}

/// An update that changes no bit reads atomically, with any ordering, on every target.
template <class Op>
Value load_atomically(TileBuilder& build, Op op, Type type, Value mask) {
  const Type element = getElementTypeOrSelf(type);
  const Type integer = build.getIntegerType(element.getIntOrFloatBitWidth());
  const Type bits = tt::shaped_like(type, integer);
  const Type pointers = tt::shaped_like(type, tt::PointerType::get(op.getContext(), integer, 1));
  const Value pointer = tt::BitcastOp::create(build, pointers, op.getPointer());
  const Value held = tt::AtomicRMWOp::create(build, bits, tt::Update::k_or, op.getOrdering(),
                                             op.getScope(), pointer, build.integer(bits, 0), mask);
  return build.bitcast(held, element);
}

Value all_of(TileBuilder& build, Value mask) {
  if (!tt::is_tile(mask)) return mask;
  const Type i1 = build.getI1Type();
  auto all = tt::ReduceOp::create(build, i1, build.reshape(mask, {tt::lanes_in(mask)}), 0);
  const OpBuilder::InsertionGuard guard(build);
  Block* body = build.createBlock(&all.getCombiner(), {}, {i1, i1}, {all.getLoc(), all.getLoc()});
  tt::ReduceReturnOp::create(build, build.bit_and(body->getArgument(0), body->getArgument(1)));
  return all->getResult(0);
}

// A kernel has no clock. No try takes less than a nanosecond, so counting them never gives up
// early.
Value expand(TileBuilder& build, tt::AtomicPollOp op) {
  const Value timeout = op.getTimeout();
  const auto try_once = [&](OpBuilder&, Location, ValueRange carried) {
    const Value held = load_atomically(build, op, op.getExpected().getType(), {});
    const Value seen =
        build.bit_or(carried[0], build.compare(Predicate::eq, held, op.getExpected()));
    Value again = build.compare(Predicate::eq, all_of(build, seen), 0);
    if (timeout) again = build.bit_and(again, build.compare(Predicate::ult, carried[1], timeout));
    scf::ConditionOp::create(build, again, ValueRange{seen, build.add(carried[1], 1)});
  };
  const auto pass_on = [&](OpBuilder&, Location, ValueRange carried) {
    scf::YieldOp::create(build, carried);
  };
  const Values start{build.integer(op.getType(), 0),
                     build.integer(timeout ? timeout.getType() : build.getI32Type(), 0)};
  return scf::WhileOp::create(build, ValueRange(start).getTypes(), start, try_once, pass_on)
      .getResult(0);
}

/// Nothing if `op` stays.
std::optional<Value> expansion_of(TileBuilder& build, Operation* op) {
  return llvm::TypeSwitch<Operation*, std::optional<Value>>(op)
      .Case([&](tt::PreciseSqrtOp root) { return build.op<math::SqrtOp>(root.getX()); })
      .Case<tt::PreciseDivFOp, tt::ApproxDivFOp>([&](auto ratio) -> Value {
        auto division = arith::DivFOp::create(build, ratio.getX(), ratio.getY());
        if (isa<tt::PreciseDivFOp>(op)) division->setAttr(tt::kExactAttr, build.getUnitAttr());
        return division;
      })
      .Case([&](tt::MulhiUIOp high) -> Value {
        return arith::MulUIExtendedOp::create(build, high.getX(), high.getY()).getHigh();
      })
      .Case([&](tt::AtomicLoadOp load) {
        return load_atomically(build, load, load.getType(), load.getMask());
      })
      .Case([&](tt::AtomicStoreOp store) -> Value {
        return tt::AtomicRMWOp::create(build, store.getValue().getType(), tt::Update::k_exch,
                                       store.getOrdering(), store.getScope(), store.getPointer(),
                                       store.getValue(), store.getMask());
      })
      .Case<tt::ClampFOp, tt::CatOp, tt::AtomicPollOp, tt::ExternOp, tt::DotScaledOp>(
          [&](auto each) { return expand(build, each); })
      .Default([](Operation*) { return std::nullopt; });
}

WalkResult expand_one(Operation* op) {
  // Launches on a stream never overlap, and nothing here gains from an assumption.
  if (!isa<tt::AwaitLaunchOp, tt::ReleaseLaunchOp, LLVM::AssumeOp>(op)) {
    TileBuilder build(op->getLoc(), op);
    const std::optional<Value> expansion = expansion_of(build, op);
    if (!expansion) return WalkResult::advance();
    if (!*expansion) return WalkResult::interrupt();
    for (Value result : op->getResults()) result.replaceAllUsesWith(*expansion);
  }
  op->erase();
  return WalkResult::advance();
}

}  // namespace

std::unique_ptr<Pass> expand_operations() {
  return ModulePass::create("expand-operations", [](ModuleOp module) {
    return failure(module.walk(expand_one).wasInterrupted());
  });
}

}  // namespace gems::compiler
