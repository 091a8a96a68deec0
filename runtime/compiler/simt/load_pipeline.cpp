#include "runtime/compiler/simt/load_pipeline.h"

#include <mlir/IR/Matchers.h>

#include "runtime/compiler/analysis/view.h"
#include "runtime/compiler/simt/loop_counter.h"
#include "runtime/compiler/simt/matrix_dot.h"

namespace gems::compiler::simt {

using namespace mlir;

namespace {

constexpr std::int64_t kUsualStages = 3;
/// More would hide no further latency, and each adds to the code before the loop.
constexpr std::int64_t kMostStages = 8;

/// Adds what `value` is computed from in this turn and earlier ones. False if that needs memory.
bool trace(scf::ForOp loop, Value value, llvm::SetVector<Value>& sources) {
  if (!value || loop.isDefinedOutsideOfLoop(value) || value == loop.getInductionVar() ||
      !sources.insert(value)) {
    return true;
  }
  if (const auto carried = dyn_cast<BlockArgument>(value)) {
    return trace(loop, loop.getTiedLoopYieldedValue(carried)->get(), sources);
  }
  Operation* op = value.getDefiningOp();
  return (is_lanewise(op) || rearranges(op)) && !isa<tt::LoadOp>(op) &&
         llvm::all_of(op->getOperands(), [&](Value each) { return trace(loop, each, sources); });
}

/// The operands of products that are `tile` or a transpose of it. False if it has other uses.
bool find_uses(Value tile, SmallVectorImpl<OpOperand*>& uses) {
  return llvm::all_of(tile.getUses(), [&](OpOperand& use) {
    if (auto trans = dyn_cast<tt::TransOp>(use.getOwner())) return find_uses(trans, uses);
    uses.push_back(&use);
    return isa<tt::DotOp>(use.getOwner()) && use.getOperandNumber() < 2;
  });
}

/// Whether a load in it may see what it writes, or what another program has signalled to it.
bool orders_memory(scf::ForOp loop) {
  const auto orders = [](Operation* op) {
    auto load = dyn_cast<tt::LoadOp>(op);
    const bool found =
        load ? is_volatile(load) : Access::of(op) || isa<tt::BarrierOp, tt::HaltOp>(op);
    return found ? WalkResult::interrupt() : WalkResult::advance();
  };
  return loop.walk(orders).wasInterrupted();
}

/// How one of the products reads it. Empty unless all that do take matrix instructions.
std::optional<Factor> as_factor(const Program& program, tt::LoadOp load) {
  SmallVector<OpOperand*> uses;
  find_uses(load, uses);
  std::optional<Factor> factor;
  for (OpOperand* use : uses) {
    const auto product = matrix_product(program, cast<tt::DotOp>(use->getOwner()));
    if (!product) return std::nullopt;
    factor = product->factors.at(use->getOperandNumber());
  }
  return factor;
}

/// The most shared memory that another operation of the loop cannot do without.
std::int64_t bytes_for_others(scf::ForOp loop, ArrayRef<tt::LoadOp> loads) {
  const auto bytes_for = [&](Value tile) -> std::int64_t {
    if (llvm::is_contained(loads, untransposed(tile).getDefiningOp<tt::LoadOp>())) return 0;
    return bytes_in(tile);
  };
  std::int64_t most = kAllSmallBuffers;  // For layout changes, in slices.
  loop.walk([&](Operation* op) {
    if (auto product = dyn_cast<tt::DotOp>(op)) {
      most = std::max(most, bytes_for(product.getA()) + bytes_for(product.getB()));
    } else if (isa<tt::GatherOp, tt::HistogramOp>(op)) {
      const Value whole = isa<tt::GatherOp>(op) ? op->getOperand(0) : op->getResult(0);
      most = std::max<std::int64_t>(most, tt::lanes_in(whole) * sizeof(std::int64_t));
    }
  });
  return most;
}

std::int64_t stages_asked_for(scf::ForOp loop) {
  auto stages = loop->getAttrOfType<IntegerAttr>("tt.num_stages");
  if (!stages) {
    stages = loop->getParentOfType<tt::FuncOp>()->getAttrOfType<IntegerAttr>(tt::kStagesAttr);
  }
  if (!stages) return kUsualStages;
  return static_cast<std::int64_t>(stages.getValue().getLimitedValue(kMostStages));
}

}  // namespace

bool can_load_ahead(tt::LoadOp load) {
  auto loop = dyn_cast<scf::ForOp>(load->getParentOp());
  const Value other = load.getOther();
  llvm::SetVector<Value> sources;
  SmallVector<OpOperand*> uses;
  return loop && find_uses(load, uses) && !uses.empty() &&
         (!other || matchPattern(other, m_Zero()) || matchPattern(other, m_PosZeroFloat())) &&
         trace(loop, load.getPointer(), sources) && trace(loop, load.getMask(), sources) &&
         !orders_memory(loop);
}

LoadPipeline::LoadPipeline(Program& program, scf::ForOp loop)
    : program_(program), group_(program.group), loop_(loop) {
  if (!group_.gpu.copies_ahead) return;
  SmallVector<Arrangement, 2> arrangements;
  for (tt::LoadOp load : loop.getOps<tt::LoadOp>()) {
    if (!can_load_ahead(load) || bytes_in_a_copy(program, load) < kWordBytes) continue;
    const std::optional<Factor> factor = as_factor(program, load);
    if (!factor) continue;
    const BitList run = program.steps.contiguity_of({load.getPointer(), load.getMask()}).run;
    loads_.push_back(load);
    stage_bytes_ += arrangements.emplace_back(arrange_factor(group_, *factor, run)).bytes();
  }
  if (loads_.empty()) return;
  const std::int64_t room = program.shared.room() - bytes_for_others(loop, loads_);
  stages_ = std::min(stages_asked_for(loop), room / stage_bytes_);
  if (stages_ < 2) {
    loads_.clear();
    return;
  }
  buffers_ = program.shared.reserve(arrangements, stages_);
  for (tt::LoadOp load : loads_) {
    for (const Value each : {load.getPointer(), load.getMask()}) trace(loop, each, sources_);
  }
  llvm::copy_if(sources_, std::back_inserter(carried_), llvm::IsaPred<BlockArgument>);
}

Values LoadPipeline::start() {
  if (loads_.empty()) return {};
  const Values initial = llvm::map_to_vector(carried_, [&](Value argument) {
    return loop_.getTiedLoopInit(cast<BlockArgument>(argument))->get();
  });
  Values ahead = program_.pass(initial, carried_);
  LoopCounter::first(program_, loop_).push(ahead);
  group_.touch(kGlobalMemory, /*writes=*/false);
  group_.touch(buffers_[0].memory, /*writes=*/true);
  for (const std::int64_t stage : llvm::seq(stages_ - 1)) {
    ahead = copy(ahead, group_.word(stage * stage_bytes_));
  }
  ahead.append({group_.word((stages_ - 1) * stage_bytes_), group_.word(0)});
  return ahead;
}

Values LoadPipeline::turn(Values carried) {
  if (loads_.empty()) return {};
  const Value own = carried.pop_back_val();
  const Value spent = carried.pop_back_val();
  group_.call(hook::kAwaitCopies, {}, group_.word(stages_ - 2));
  tt::BarrierOp::create(group_);
  carried = copy(carried, spent);
  for (const auto [number, load] : llvm::enumerate(loads_)) {
    program_.loaded_ahead.insert_or_assign(load, in_stage(number, own));
  }
  const Value is_last = group_.compare(WorkGroup::Predicate::eq, own, (stages_ - 1) * stage_bytes_);
  carried.append({own, group_.select(is_last, group_.word(0), group_.add(own, stage_bytes_))});
  return carried;
}

// The copies for turns past the last read nothing, but still write zeros.
void LoadPipeline::finish() {
  if (loads_.empty()) return;
  group_.call(hook::kAwaitCopies, {}, group_.word(0));
  tt::BarrierOp::create(group_);
  program_.shared.release();
}

Values LoadPipeline::copy(const Values& ahead, Value offset) {
  Values next = ahead;
  const LoopCounter counter = LoopCounter::pop(next);
  program_.in_block([&] {
    program_.hold(loop_.getInductionVar(), counter.value);
    program_.receive(carried_, next);
    for (Operation& op : *loop_.getBody()) {
      const auto is_needed = [&](Value result) { return sources_.contains(result); };
      if (llvm::any_of(op.getResults(), is_needed)) program_.compute(&op);
    }
    for (const auto [number, load] : llvm::enumerate(loads_)) {
      emit_copy(program_, load, in_stage(number, offset), counter.goes_on);
    }
    const Values yielded = llvm::map_to_vector(carried_, [&](Value argument) {
      return loop_.getTiedLoopYieldedValue(cast<BlockArgument>(argument))->get();
    });
    next = program_.pass(yielded, carried_);
  });
  group_.call(hook::kCommitCopies, {});
  LoopCounter later = counter.next(program_, loop_);
  later.goes_on = group_.bit_and(later.goes_on, counter.goes_on);
  later.push(next);
  return next;
}

Buffer LoadPipeline::in_stage(std::size_t number, Value offset) const {
  Buffer buffer = buffers_[number];
  buffer.address = group_.moved(buffer.address, offset);
  return buffer;
}

}  // namespace gems::compiler::simt
