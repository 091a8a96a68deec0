#include "runtime/compiler/cpu/storage_plan.h"

#include <mlir/Dialect/Arith/IR/Arith.h>

namespace gems::compiler {

using namespace mlir;

namespace {

// Above this cost, writing a tile and reading it back beats evaluating it twice.
constexpr int kWorthKeeping = 7;

/// A reader computes such a tile before each row's loop, so it adds nothing to the cost of a lane.
bool is_one_value_a_row(Value tile) {
  if (tt::lanes_in(tile) == 1) return true;
  auto broadcast = tile.getDefiningOp<tt::BroadcastOp>();
  return broadcast && tt::shape_of(broadcast.getSource())[innermost(tt::shape_of(tile))] == 1;
}

}  // namespace

bool writes_memory(Operation* op) {
  const auto block_writes = [](Block& block) {
    return block.getOps<tt::HaltOp>().empty() &&
           llvm::any_of(llvm::make_pointer_range(block), writes_memory);
  };
  return hasEffect<MemoryEffects::Write>(op) || llvm::any_of(op->getRegions(), [&](Region& region) {
           return llvm::any_of(region, block_writes);
         });
}

StoragePlan::StoragePlan(tt::FuncOp kernel, LaneAnalysis& lanes)
    : lanes_(lanes), lanewise_(kernel->hasAttr(tt::kLanewiseAttr)) {
  kernel.walk([&](Block* block) {
    int writes = 0;
    for (Operation& op : *block) {
      writes_before_[&op] = writes;
      if (writes_memory(&op)) ++writes;
    }
  });
}

StoragePlan::Usage StoragePlan::usage_of(Value tile) {
  if (const auto found = usages_.find(tile); found != usages_.end()) return found->second;
  Usage usage;
  for (Operation* user : tile.getUsers()) {
    if (!is_lanewise(user)) {
      usage.readers.insert(user);
      continue;
    }
    for (const Value result : user->getResults()) {
      const Usage above = usage_of(result);
      if (above.kept) {
        usage.readers.insert(user);
      } else {
        usage.readers.insert_range(above.readers);
        usage.repeated |= above.repeated || isa<tt::BroadcastOp>(user) ||
                          (isa<tt::TransOp>(user) && !tile.hasOneUse());
      }
    }
  }

  Operation* op = tile.getDefiningOp();
  const auto elsewhere = [&](Operation* reader) { return reader->getBlock() != op->getBlock(); };
  const bool read_again =
      usage.readers.size() > 1 || usage.repeated || llvm::any_of(usage.readers, elsewhere);
  usage.kept = read_again && !is_index(tile) && cost_to_evaluate(tile) > kWorthKeeping;
  // A load that cannot wait for its reader is copied. One copy of what several add up to is less.
  auto load = dyn_cast<tt::LoadOp>(op);
  const auto cannot_wait = [&](Operation* each) {
    return llvm::any_of(usage.readers, [&](Operation* reader) {
      return elsewhere(reader) || !can_delay(cast<tt::LoadOp>(each), op, reader);
    });
  };
  usage.kept |= load ? load.getIsVolatile() || cannot_wait(load)
                     : !is_index(tile) && llvm::count_if(loads_in(tile), cannot_wait) > 1;
  return usages_[tile] = usage;
}

bool StoragePlan::is_index(Value tile) {
  Operation* op = tile.getDefiningOp();
  if (!is_index_arithmetic(op)) return false;
  const Type element = getElementTypeOrSelf(tile);
  if (is_view(op) || !element.isInteger() || element.isInteger(1)) return true;
  const View view = View::of(tile);
  return llvm::any_of(view.loops, [&](int loop) {
    return loop != View::kFixed && lanes_.along(view, loop, /*in_run=*/true) != Lanes::varying;
  });
}

int StoragePlan::cost_to_evaluate(Value tile) {
  Operation* op = tile.getDefiningOp();
  if (!is_lanewise(op) || is_one_value_a_row(tile)) return 0;
  if (const auto found = costs_.find(tile); found != costs_.end()) return found->second;
  int cost = cost_of(op);
  if (cost == 0 && !is_index(tile)) {
    cost = isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op) ? 4 : 1;
  }
  if (auto load = dyn_cast<tt::LoadOp>(op)) {
    const Lanes lanes = lanes_.along(View::of(load.getPointer()), innermost(tt::shape_of(tile)),
                                     /*in_run=*/true);
    if (lanes == Lanes::varying) cost += kWorthKeeping;
  }
  for (const Value operand : op->getOperands()) cost += cost_to_evaluate(operand);
  return costs_[tile] = std::min(cost, kWorthKeeping + 1);
}

StoragePlan::Operations StoragePlan::loads_in(Value tile) {
  Operation* op = tile.getDefiningOp();
  if (isa<tt::LoadOp>(op)) return {op};
  if (const auto found = loads_.find(tile); found != loads_.end()) return found->second;
  Operations loads;
  for (const Value operand : op->getOperands()) {
    Operation* source = operand.getDefiningOp();
    if (!is_lanewise(source) || source->getBlock() != op->getBlock() ||
        writes_before_.lookup(source) != writes_before_.lookup(op) ||
        tt::lanes_in(operand) != tt::lanes_in(tile)) {
      continue;
    }
    const bool is_kept_anyway = !operand.hasOneUse() && cost_to_evaluate(operand) > kWorthKeeping;
    if (!is_kept_anyway) loads.insert_range(loads_in(operand));
  }
  return loads_[tile] = loads;
}

// A load sees memory as it was before any later write, also its own reader's.
bool StoragePlan::can_delay(tt::LoadOp load, Operation* from, Operation* reader) {
  if (writes_before_[reader] != writes_before_[from]) return false;
  if (auto store = dyn_cast<tt::StoreOp>(reader)) {
    return lanewise_ || (is_one_range(load.getPointer()) && is_one_range(store.getPointer()));
  }
  return !isa<tt::AtomicRMWOp, tt::AtomicCASOp>(reader);
}

bool StoragePlan::is_one_range(Value pointers) {
  const int dim = innermost(tt::shape_of(pointers));
  return tt::shape_of(pointers)[dim] == tt::lanes_in(pointers) &&
         lanes_.along(View::of(pointers), dim) == Lanes::affine;
}

}  // namespace gems::compiler
