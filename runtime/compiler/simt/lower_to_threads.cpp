// Walks a kernel in order, and writes what one thread of its work-group does.

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Analysis/TopologicalSortUtils.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

#include "runtime/compiler/module_pass.h"
#include "runtime/compiler/passes.h"
#include "runtime/compiler/simt/load_pipeline.h"
#include "runtime/compiler/simt/loop_counter.h"
#include "runtime/compiler/simt/matrix_dot.h"
#include "runtime/compiler/simt/resources.h"
#include "runtime/kernel/protocol.h"

namespace gems::compiler {
namespace simt {

using namespace mlir;

namespace {

class KernelLowering {
 public:
  explicit KernelLowering(Program& program) : group_(program.group), program_(program) {
    program.lower_function = [this](Region& function, const Values& arguments) {
      program_.receive(function.getArguments(), arguments);
      return lower_nested(function);
    };
  }

  /// `leave` ends each block whose terminator leaves the region.
  void lower_body(Region& body, Block& entry, function_ref<void(Operation* last)> leave) {
    const auto order = getBlocksSortedByDominance(body);
    DenseMap<Block*, Block*> blocks{{order.front(), &entry}};
    for (Block* block : llvm::drop_begin(order)) {
      blocks[block] = add_block(*entry.getParent(), block->getArguments());
    }
    for (Block* block : order) {
      group_.setInsertionPointToEnd(blocks[block]);
      lower_block(*block, [&](Operation* last) {
        if (auto jump = dyn_cast<cf::BranchOp>(last)) {
          cf::BranchOp::create(
              group_, blocks[jump.getDest()],
              program_.pass(jump.getDestOperands(), jump.getDest()->getArguments()));
        } else if (auto fork = dyn_cast<cf::CondBranchOp>(last)) {
          const Values yes =
              program_.pass(fork.getTrueDestOperands(), fork.getTrueDest()->getArguments());
          const Values no =
              program_.pass(fork.getFalseDestOperands(), fork.getFalseDest()->getArguments());
          cf::CondBranchOp::create(group_, program_.scalar(fork.getCondition()),
                                   blocks[fork.getTrueDest()], yes, blocks[fork.getFalseDest()],
                                   no);
        } else {
          leave(last);
        }
      });
    }
  }

  bool has_failed() const { return has_failed_; }

 private:
  void lower_block(Block& block, function_ref<void(Operation* last)> finish) {
    program_.in_block([&] {
      for (Operation& op : block.without_terminator()) {
        group_.setLoc(op.getLoc());
        lower(&op);
        if (!has_failed_)
          has_failed_ = failed(check_shared_memory(&op, program_.shared.bytes(), group_.gpu));
      }
      finish(block.getTerminator());
    });
  }

  /// Lowers a region that is one block, and gives what it yields to `targets`.
  Values lower_yielding(Region& body, ValueRange targets) {
    Values yielded;
    if (body.empty()) return yielded;
    lower_block(body.front(),
                [&](Operation* last) { yielded = program_.pass(last->getOperands(), targets); });
    return yielded;
  }

  /// The same for any number of blocks. Without `targets`, it yields scalars.
  Values lower_nested(Region& body, ValueRange targets = {}) {
    const auto leaves = [](Block& block) { return block.getNumSuccessors() == 0; };
    const auto exit = llvm::find_if(body, leaves);
    if (targets.empty() && exit != body.end()) targets = exit->getTerminator()->getOperands();
    if (body.hasOneBlock()) return lower_yielding(body, targets);
    auto nested = scf::ExecuteRegionOp::create(group_, passed_types(targets));
    lower_body(body, nested.getRegion().emplaceBlock(), [&](Operation* last) {
      scf::YieldOp::create(group_, program_.pass(last->getOperands(), targets));
    });
    group_.setInsertionPointAfter(nested);
    return nested.getResults();
  }

  void lower(Operation* op) {
    const auto ask = [&](std::string_view hook, auto query) {
      const Value axis = group_.word(static_cast<int>(query.getAxis()));
      program_.hold(query, group_.call(hook, group_.getI32Type(), axis));
    };
    llvm::TypeSwitch<Operation*>(op)
        .Case([&](tt::ProgramIdOp id) { ask(hook::kProgramId, id); })
        .Case([&](tt::NumProgramsOp count) { ask(hook::kNumPrograms, count); })
        .Case([&](tt::LoadOp load) { emit_load(program_, load); })
        .Case([&](tt::StoreOp store) { emit_store(program_, store); })
        .Case<tt::AtomicRMWOp, tt::AtomicCASOp>([&](auto) { emit_atomic(program_, op); })
        .Case([&](tt::ReduceOp reduction) { emit_reduction(program_, reduction); })
        .Case([&](tt::ScanOp scan) { emit_scan(program_, scan); })
        .Case([&](tt::DotOp dot) { emit_dot(program_, dot); })
        .Case([&](tt::GatherOp gather) { emit_gather(program_, gather); })
        .Case([&](tt::HistogramOp counts) { emit_histogram(program_, counts); })
        .Case([&](tt::MapOp map) { emit_map(program_, map); })
        .Case([&](tt::HaltOp) { tt::HaltOp::create(group_); })
        .Case([&](tt::BarrierOp) {
          if (!group_.runs_apart) tt::BarrierOp::create(group_);
        })
        .Case<scf::IfOp, scf::ForOp, scf::WhileOp, scf::ExecuteRegionOp>(
            [&](auto each) { lower_control(each); })
        .Default([&](Operation*) { program_.compute(op); });
  }

  SmallVector<Type> passed_types(ValueRange targets) {
    SmallVector<Type> types;
    for (const Value each : targets)
      types.append(program_.plan.of(each).register_count(), group_.held_as(each.getType()));
    return types;
  }

  /// Adds a block that receives `parameters`, and moves there.
  Block* add_block(Region& region, ValueRange parameters) {
    const SmallVector<Type> types = passed_types(parameters);
    const SmallVector<Location> locations(types.size(), group_.getLoc());
    Block* block = group_.createBlock(&region, region.end(), types, locations);
    program_.receive(parameters, block->getArguments());
    return block;
  }

  void lower_control(scf::ExecuteRegionOp op) {
    program_.receive(op.getResults(), lower_nested(op.getRegion(), op.getResults()));
  }

  void lower_control(scf::IfOp op) {
    program_.receive(op.getResults(),
                     group_.branch(
                         program_.scalar(op.getCondition()), passed_types(op.getResults()),
                         [&] { return lower_yielding(op.getThenRegion(), op.getResults()); },
                         [&] { return lower_yielding(op.getElseRegion(), op.getResults()); }));
  }

  void lower_control(scf::ForOp op) {
    fetch_invariant_factors(program_, op);
    Values initial = program_.pass(op.getInitArgs(), op.getRegionIterArgs());
    const std::size_t own = initial.size();
    LoadPipeline pipeline(program_, op);
    initial.append(pipeline.start());
    LoopCounter::first(program_, op).push(initial);
    const auto turn = [&](Values current) {
      const LoopCounter counter = LoopCounter::pop(current);
      const Values ahead = pipeline.turn(Values(ArrayRef(current).drop_front(own)));
      program_.hold(op.getInductionVar(), counter.value);
      program_.receive(op.getRegionIterArgs(), current);
      Values next = lower_yielding(op.getRegion(), op.getRegionIterArgs());
      next.append(ahead);
      counter.next(program_, op).push(next);
      return next;
    };
    program_.receive(
        op.getResults(),
        group_.loop_while(initial, [](const Values& current) { return current.back(); }, turn));
    pipeline.finish();
  }

  void lower_control(scf::WhileOp op) {
    auto loop = scf::WhileOp::create(group_, passed_types(op.getResults()),
                                     program_.pass(op.getInits(), op.getBeforeArguments()));
    add_block(loop.getBefore(), op.getBeforeArguments());
    lower_block(*op.getBeforeBody(), [&](Operation*) {
      const Values passed = program_.pass(op.getConditionOp().getArgs(), op.getResults());
      scf::ConditionOp::create(group_, program_.scalar(op.getConditionOp().getCondition()), passed);
    });
    add_block(loop.getAfter(), op.getAfterArguments());
    scf::YieldOp::create(group_, lower_yielding(op.getAfter(), op.getBeforeArguments()));
    group_.setInsertionPointAfter(loop);
    program_.receive(op.getResults(), loop.getResults());
  }

  WorkGroup& group_;
  Program& program_;
  bool has_failed_ = false;
};

/// Pointers come as global addresses, and numbers of under 32 bits as the integers of their size.
Block& declare_kernel(WorkGroup& group, tt::FuncOp kernel) {
  const auto types = llvm::map_to_vector(kernel.getArgumentTypes(), [&](Type type) -> Type {
    if (isa<tt::PointerType>(type)) return group.getType<LLVM::LLVMPointerType>(kGlobalSpace);
    return bytes_of(type) < 4 ? group.getIntegerType(8 * bytes_of(type)) : type;
  });
  const auto type = LLVM::LLVMFunctionType::get(group.getType<LLVM::LLVMVoidType>(), types);
  return *LLVM::LLVMFuncOp::create(group, entry_symbol(kernel.getName()), type)
              .addEntryBlock(group);
}

LogicalResult lower_module(ModuleOp module, const Gpu& gpu) {
  auto kernel = tt::kernel_in(module);
  const StepAnalysis steps(kernel);
  const std::optional<GroupShape> shape = choose_group(kernel, steps, gpu);
  if (!shape) return failure();
  const LayoutPlan plan(kernel, steps, gpu, *shape);

  WorkGroup group(kernel, gpu, *shape);
  Block& entry = declare_kernel(group, kernel);
  group.setInsertionPointToStart(&entry);
  group.find_thread();
  Program program(group, steps, plan);
  for (const auto [parameter, given] : llvm::zip(kernel.getArguments(), entry.getArguments())) {
    const Type type = group.held_as(parameter.getType());
    Value value = given;
    if (isa<tt::PointerType>(parameter.getType()))
      value = LLVM::PtrToIntOp::create(group, type, given);
    program.hold(parameter, value.getType() == type ? value : group.from_bits(value, type));
  }
  KernelLowering lowering(program);
  lowering.lower_body(kernel.getBody(), entry,
                      [&](Operation*) { LLVM::ReturnOp::create(group, ValueRange()); });
  program.shared.finish();

  module->setAttr(kScratchAttr, group.getI64IntegerAttr(program.shared.bytes()));
  module->setAttr(kThreadsAttr, group.getI32IntegerAttr(1 << shape->thread_bits));
  kernel.erase();
  return failure(lowering.has_failed());
}

}  // namespace
}  // namespace simt

std::unique_ptr<mlir::Pass> lower_to_threads(const Gpu& gpu) {
  return ModulePass::create("lower-to-threads", [&gpu](mlir::ModuleOp module) {
    return simt::lower_module(module, gpu);
  });
}

}  // namespace gems::compiler
