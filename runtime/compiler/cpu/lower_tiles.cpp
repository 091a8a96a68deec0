// Walks a kernel in order. Lanewise tiles emit nothing where they stand: the operations that read
// them do. The result has the launch signature in vendors/cpu/driver.cpp.

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Analysis/TopologicalSortUtils.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

#include <optional>

#include "runtime/compiler/cpu/cursor.h"
#include "runtime/compiler/cpu/extents.h"
#include "runtime/compiler/cpu/fold_accumulators.h"
#include "runtime/compiler/cpu/prefetch.h"
#include "runtime/compiler/cpu/storage_plan.h"
#include "runtime/compiler/cpu/sweep.h"
#include "runtime/compiler/cpu/tile_ops.h"
#include "runtime/compiler/module_pass.h"
#include "runtime/compiler/passes.h"
#include "runtime/kernel/protocol.h"

namespace gems::compiler {

using namespace mlir;

namespace {

/// A tile of one element is treated as a scalar.
bool needs_memory(Value value) { return tt::is_tile(value) && tt::lanes_in(value) > 1; }

class KernelLowering {
 public:
  KernelLowering(Emitter& emit, const Machine& machine, tt::FuncOp kernel, Block& entry)
      : emit_(emit),
        program_(emit, machine, entry.getArgument(1), entry.getArgument(2)),
        plan_(kernel, program_.lanes) {
    for (const BlockArgument parameter : kernel.getArguments()) {
      const Value slot =
          emit.offset(entry.getArgument(0), emit.getI64Type(), parameter.getArgNumber());
      program_.scalars[parameter] = emit.load(slot, emit.lowered(parameter.getType()), 1);
    }
    program_.lower_function = [this](Region& function, TypeRange results, const Values& arguments) {
      return lower_function(function, results, arguments);
    };
    lower_body(kernel.getBody(), entry,
               [&](Operation*) { LLVM::ReturnOp::create(emit, ValueRange()); });
  }

  std::int64_t scratch_bytes() const { return program_.scratch_bytes(); }

 private:
  /// `leave` ends each block whose terminator leaves the region.
  void lower_body(Region& body, Block& entry, function_ref<void(Operation* last)> leave) {
    const auto order = getBlocksSortedByDominance(body);
    blocks_[order.front()] = &entry;
    for (Block* block : llvm::drop_begin(order)) {
      blocks_[block] = add_block(*entry.getParent(), block->getArguments());
    }
    for (Block* block : order) {
      emit_.setInsertionPointToEnd(blocks_[block]);
      lower_block(*block);
      Operation* last = block->getTerminator();
      if (auto jump = dyn_cast<cf::BranchOp>(last)) {
        cf::BranchOp::create(emit_, blocks_[jump.getDest()], pass(jump.getDestOperands()));
      } else if (auto fork = dyn_cast<cf::CondBranchOp>(last)) {
        const Values yes = pass(fork.getTrueDestOperands());
        const Values no = pass(fork.getFalseDestOperands());
        cf::CondBranchOp::create(emit_, scalar(fork.getCondition()), blocks_[fork.getTrueDest()],
                                 yes, blocks_[fork.getFalseDest()], no);
      } else {
        leave(last);
      }
    }
  }

  /// Lowers a region of any number of blocks, and gives what it yields.
  Values lower_nested(Region& body, TypeRange passed) {
    auto nested = scf::ExecuteRegionOp::create(emit_, passed);
    lower_body(body, nested.getRegion().emplaceBlock(),
               [&](Operation* last) { scf::YieldOp::create(emit_, pass(last->getOperands())); });
    emit_.setInsertionPointAfter(nested);
    return nested.getResults();
  }

  // A combiner is lowered once for each place where it is called, in the middle of its sweep.
  Values lower_function(Region& function, TypeRange results, const Values& arguments) {
    function.walk([&](Operation* op) {
      for (const Value stale : op->getResults()) program_.scalars.erase(stale);
    });
    receive(function.getArguments(), arguments);
    return lower_nested(
        function, llvm::map_to_vector(results, [&](Type type) { return emit_.lowered(type); }));
  }

  /// Lowers all but the terminator.
  void lower_block(Block& block) {
    for (Operation& op : block.without_terminator()) {
      emit_.setLoc(op.getLoc());
      lower(&op);
    }
    flush();
  }

  void lower(Operation* op) {
    if (auto reduction = dyn_cast<tt::ReduceOp>(op)) {
      join_sweep(op, reduction.getSources().front()).reductions.push_back(reduction);
    } else if (is_lanewise(op)) {
      for (const Value result : op->getResults()) lower_lanewise(op, result);
    } else if (auto id = dyn_cast<tt::ProgramIdOp>(op)) {
      program_.scalars[id] = program_.id(static_cast<int>(id.getAxis()));
    } else if (auto count = dyn_cast<tt::NumProgramsOp>(op)) {
      program_.scalars[count] = program_.grid_size(static_cast<int>(count.getAxis()));
    } else {
      flush();
      llvm::TypeSwitch<Operation*>(op)
          .Case([&](tt::StoreOp store) {
            emit_store(program_, store, plan_.stores_must_check(), prefetches_);
          })
          .Case([&](tt::DotOp dot) { emit_dot(program_, dot); })
          .Case([&](tt::ScanOp scan) { emit_scan(program_, scan); })
          .Case([&](tt::JoinOp join) { emit_join(program_, join); })
          .Case([&](tt::SplitOp split) { emit_split(program_, split); })
          .Case([&](tt::GatherOp gather) { emit_gather(program_, gather); })
          .Case([&](tt::HistogramOp counts) { emit_histogram(program_, counts); })
          .Case([&](tt::MapOp map) { emit_map(program_, map); })
          .Case([&](tt::HaltOp) { tt::HaltOp::create(emit_); })
          .Case([&](tt::ReshapeOp view) { receive(view.getResult(), pass(view.getSource())); })
          .Case<tt::AtomicRMWOp, tt::AtomicCASOp>([&](auto each) { emit_atomic(program_, each); })
          .Case<scf::IfOp, scf::ForOp, scf::WhileOp, scf::ExecuteRegionOp>(
              [&](auto each) { lower_control(each); });
    }
  }

  void lower_lanewise(Operation* op, Value result) {
    if (writes_memory(op)) flush();
    if (!needs_memory(result)) {
      if (awaits_sweep(op)) flush();
      const Value value = scalar(result);
      program_.scalars[result] = value;
    } else if (plan_.keeps(result)) {
      Sweep& sweep = join_sweep(op, result);
      sweep.fills.push_back({View::of(result), program_.memory_for(result)});
    }
  }

  // Fills and reductions wait in one sweep, so that neighbours of one shape share a loop.

  /// Whether `op` reads the result of a reduction that is still waiting.
  bool awaits_sweep(Operation* op) {
    if (!waiting_) return false;
    SmallVector<View> reads;
    op->walk([&](Operation* inner) {
      llvm::append_range(reads, llvm::map_range(inner->getOperands(), View::of));
    });
    bool awaits = false;
    program_.walk(reads, [&](const View& view) {
      awaits |= llvm::is_contained(waiting_->reductions, view.value.getDefiningOp<tt::ReduceOp>());
    });
    return awaits;
  }

  Sweep& join_sweep(Operation* op, Value tile) {
    const bool awaits = awaits_sweep(op);
    if (waiting_ && !awaits && ArrayRef(waiting_->shape) == tt::shape_of(tile)) return *waiting_;
    flush();
    return waiting_.emplace(Sweep::over(tile));
  }

  void flush() {
    if (!waiting_) return;
    Sweep sweep = std::move(*waiting_);
    waiting_.reset();
    prefetches_.add_prefetches(program_, sweep);
    // Down columns, even masked lanes are work.
    if (sweep.fills.empty() && sweep.reductions.size() == 1 && sweep.shape.size() == 2 &&
        std::cmp_not_equal(sweep.reductions[0].getAxis(), sweep.axis)) {
      tt::ReduceOp op = sweep.reductions[0];
      if (op.getNumResults() == 1) {
        sweep.extents = Values(2, emit_.index(sweep.shape[op.getAxis()]));
        sweep.extents[sweep.axis] = wanted_extents(program_, op.getResult()[0], op)[0];
      }
    }
    emit_sweep(program_, sweep);
    for (const Fill& fill : sweep.fills) program_.buffers[fill.source.value] = fill.buffer;
  }

  // A tile crosses control flow as the address of its memory.

  Value scalar(Value value) { return Cursor(program_).at(View::of(value)); }

  SmallVector<Type> passed_types(ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) {
      return needs_memory(value) ? emit_.pointer_type() : emit_.lowered(value.getType());
    });
  }

  Values pass(ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) {
      return needs_memory(value) ? in_memory(program_, value).base : scalar(value);
    });
  }

  /// Like `pass`, but a tile is copied to memory of its own.
  Value pass_copy(Value value, const Values& extents = {}) {
    if (!needs_memory(value)) return scalar(value);
    const Buffer copy = new_buffer(value);
    emit_fill(program_, value, copy, extents);
    return copy.base;
  }
  Values pass_copies(ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) { return pass_copy(value); });
  }

  void receive(ValueRange values, ValueRange passed) {
    for (auto [value, source] : llvm::zip(values, passed)) {
      if (needs_memory(value)) {
        program_.buffers[value] = program_.buffer_at(source, value);
      } else {
        program_.scalars[value] = source;
      }
    }
  }

  Buffer new_buffer(Value tile) {
    return program_.allocate(tt::shape_of(tile), emit_.lowered(tile.getType()));
  }

  /// Adds a block that receives `parameters`, and moves there.
  Block* add_block(Region& region, ValueRange parameters) {
    const SmallVector<Location> locations(parameters.size(), emit_.getLoc());
    Block* block = emit_.createBlock(&region, region.end(), passed_types(parameters), locations);
    receive(parameters, block->getArguments());
    return block;
  }

  void lower_control(scf::ExecuteRegionOp op) {
    receive(op.getResults(), lower_nested(op.getRegion(), passed_types(op.getResults())));
  }

  void lower_control(scf::IfOp op) {
    const auto arm = [&](Region& region) {
      if (region.empty()) return Values();
      lower_block(region.front());
      return pass(region.front().getTerminator()->getOperands());
    };
    receive(op.getResults(),
            emit_.branch(
                scalar(op.getCondition()), passed_types(op.getResults()),
                [&] { return arm(op.getThenRegion()); }, [&] { return arm(op.getElseRegion()); }));
  }

  /// Whether the loop only adds a product to `carried`, which can then be done in place.
  static bool accumulates(BlockArgument carried, Value next) {
    auto dot = next.getDefiningOp<tt::DotOp>();
    return dot && dot.getC() == carried && carried.hasOneUse() &&
           dot->getBlock() == carried.getOwner();
  }

  // A carried tile has two buffers: each turn reads one and writes the other, and then they swap.
  // The spare ones are carried after the loop's own values.
  void lower_control(scf::ForOp op) {
    const auto carried = op.getRegionIterArgs();
    const auto yielded = op.getYieldedValues();
    Values initial;
    for (auto [index, value] : llvm::enumerate(op.getInitArgs())) {
      const bool is_sum = accumulates(carried[index], yielded[index]);
      initial.push_back(
          pass_copy(value, is_sum ? wanted_extents(program_, carried[index], op) : Values()));
    }
    SmallVector<std::size_t> targets;  // For each value, which of the carried ones it is put in.
    for (auto [index, value] : llvm::enumerate(carried)) {
      const bool swaps = needs_memory(value) && !accumulates(value, yielded[index]);
      targets.push_back(swaps ? initial.size() : index);
      if (swaps) initial.push_back(new_buffer(value).base);
    }

    const auto body = [&](OpBuilder&, Location, Value counter, ValueRange current) {
      program_.scalars[op.getInductionVar()] = emit_.resize(counter, op.getStep().getType());
      receive(carried, current);
      for (auto [value, target] : llvm::zip(yielded, targets)) {
        if (needs_memory(value) && value.getParentBlock() == op.getBody()) {
          program_.destinations[value] = current[target];
        }
      }
      lower_block(*op.getBody());

      Values next = current;
      for (auto [index, value, target] : llvm::enumerate(yielded, targets)) {
        std::swap(next[index], next[target]);
        if (!needs_memory(value)) {
          next[index] = scalar(value);
        } else if (program_.buffers.lookup(value).base != current[target]) {
          emit_fill(program_, value, program_.buffer_at(current[target], value));
        }
      }
      scf::YieldOp::create(emit_, next);
    };
    // In its own type, the last step could take the counter past the largest value, and round.
    const Values bounds = llvm::map_to_vector(op->getOperands().take_front(3), [&](Value bound) {
      const Type wide = emit_.getI64Type();
      const bool is_natural = op.getUnsignedCmp() && bound.getType() != wide;
      return is_natural ? emit_.op<arith::ExtUIOp>(wide, scalar(bound))
                        : emit_.resize(scalar(bound), wide);
    });
    auto loop = scf::ForOp::create(emit_, bounds[0], bounds[1], bounds[2], initial, body,
                                   op.getUnsignedCmp());
    receive(op.getResults(), loop.getResults());
  }

  // Each carried tile has one buffer, and a turn's results get there by way of copies.
  void lower_control(scf::WhileOp op) {
    const Values initial = pass_copies(op.getInits());
    auto loop = scf::WhileOp::create(emit_, passed_types(op.getResults()), initial);

    add_block(loop.getBefore(), op.getBeforeArguments());
    lower_block(*op.getBeforeBody());
    scf::ConditionOp::create(emit_, scalar(op.getConditionOp().getCondition()),
                             pass(op.getConditionOp().getArgs()));

    add_block(loop.getAfter(), op.getAfterArguments());
    lower_block(*op.getAfterBody());
    Values next = pass_copies(op.getYieldOp().getOperands());
    for (auto [value, copy, home] : llvm::zip(op.getInits(), next, initial)) {
      if (!needs_memory(value)) continue;
      LLVM::MemcpyOp::create(emit_, home, copy, emit_.index(bytes_in(value)), /*isVolatile=*/false);
      copy = home;
    }
    scf::YieldOp::create(emit_, next);

    emit_.setInsertionPointAfter(loop);
    receive(op.getResults(), loop.getResults());
  }

  Emitter& emit_;
  Program program_;
  StoragePlan plan_;
  PrefetchPlan prefetches_;
  std::optional<Sweep> waiting_;
  DenseMap<Block*, Block*> blocks_;
};

void lower_module(ModuleOp module, const Machine& machine) {
  auto kernel = tt::kernel_in(module);
  kernel.walk([](tt::BarrierOp barrier) { barrier.erase(); });  // A program is one thread.
  fold_accumulators(kernel);
  Emitter emit(kernel);
  const SmallVector<Type> pointers(3, emit.pointer_type());
  const auto type = LLVM::LLVMFunctionType::get(emit.getType<LLVM::LLVMVoidType>(), pointers);
  auto function = LLVM::LLVMFuncOp::create(emit, entry_symbol(kernel.getName()), type);
  for (unsigned i = 0; i < pointers.size(); ++i) {
    function.setArgAttr(i, LLVM::LLVMDialect::getNoAliasAttrName(), emit.getUnitAttr());
  }
  Block& entry = *function.addEntryBlock(emit);
  emit.setInsertionPointToStart(&entry);

  const KernelLowering lowering(emit, machine, kernel, entry);
  module->setAttr(kScratchAttr, emit.getI64IntegerAttr(lowering.scratch_bytes()));
  kernel.erase();
}

}  // namespace

std::unique_ptr<Pass> lower_tiles(const Machine& machine) {
  return ModulePass::create("lower-tiles", [&machine](ModuleOp module) {
    lower_module(module, machine);
    return success();
  });
}

}  // namespace gems::compiler
