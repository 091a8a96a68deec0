#include "runtime/compiler/cpu/prefetch.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

#include "runtime/compiler/analysis/origin.h"

namespace gems::compiler {

using namespace mlir;

namespace {

/// Whether the pointers are contiguous along the sweep, and can be computed here and now.
bool can_prefetch(Program& program, const Sweep& sweep, const View& pointers) {
  bool known = tt::shape_of(pointers.value) == ArrayRef(sweep.shape);
  program.walk(pointers, [&](const View& view) {
    Operation* op = view.value.getDefiningOp();
    known = known && (program.holds(view.value) || (op && is_index_arithmetic(op)));
  });
  return known && program.lanes.along(pointers, sweep.axis) == Lanes::affine;
}

}  // namespace

void PrefetchPlan::add_prefetches(Program& program, Sweep& sweep) {
  if (sweep.shape[sweep.axis] < kLongRow) return;
  Operation* reread = nullptr;
  DenseSet<Value> read;
  program.walk(sweep.roots(), [&](const View& view) {
    auto load = view.value.getDefiningOp<tt::LoadOp>();
    if (!load || program.holds(view.value)) return;
    const Value origin = origin_of(load.getPointer());
    const Value source = origin ? origin : view.value;
    if (!read.insert(source).second || ++passes_[source] != 2) return;
    const View pointers = view.operand(load.getPointer());
    if (!can_prefetch(program, sweep, pointers)) return;
    sweep.prefetches.push_back({pointers, /*store=*/nullptr});
    reread = load;
  });
  if (sweep.store) return;
  for (Operation* op = reread; op; op = op->getNextNode()) {
    auto store = dyn_cast<tt::StoreOp>(op);
    if (store && can_prefetch(program, sweep, View::of(store.getPointer())) &&
        served_stores_.insert(store).second) {
      sweep.prefetches.push_back({View::of(store.getPointer()), store});
    }
  }
}

Value bypasses_caches(Program& program, tt::StoreOp store, Value row, Value lanes, int width) {
  // With as much again to read, that is more than a process can count on keeping in the last level.
  constexpr std::int64_t kTooLargeToKeep = std::int64_t{12} << 20;
  // Arm's cores notice by themselves when whole lines are written one after the other.
  if (!program.machine.is_x86()) return {};
  Emitter& emit = program.emit;
  const std::int64_t bytes = bytes_of(emit.lowered(store.getValue().getType()));
  const Value written = origin_of(store.getPointer());
  if (!written || bytes < 2 || width * bytes < 16) return {};

  // Such stores may pass others, which matters to programs that wait for each other.
  SetVector<Value> sources;
  const auto survey = store->getParentOfType<tt::FuncOp>().walk([&](Operation* op) {
    auto load = dyn_cast<tt::LoadOp>(op);
    if (load && origin_of(load.getPointer())) sources.insert(origin_of(load.getPointer()));
    const bool orders = isa<tt::AtomicRMWOp, tt::AtomicCASOp>(op) || (load && load.getIsVolatile());
    return orders ? WalkResult::interrupt() : WalkResult::advance();
  });
  if (survey.wasInterrupted() || sources.contains(written)) return {};

  const Type i64 = emit.getI64Type();
  const auto number = [&](Value address) -> Value {
    return LLVM::PtrToIntOp::create(emit, i64, address);
  };
  for (const int axis : {0, 1, 2}) {
    lanes = emit.op<arith::MulIOp>(lanes, emit.resize(program.grid_size(axis), i64));
  }
  const Value misalignment =
      emit.bit_and(number(row), program.machine.aligned_for(width * bytes) - 1);
  Value bypasses =
      emit.bit_and(emit.compare(Emitter::Predicate::uge, lanes, kTooLargeToKeep / bytes),
                   emit.compare(Emitter::Predicate::eq, misalignment, 0));
  // What is changed in place is in the cache already.
  for (const Value source : sources) {
    bypasses =
        emit.bit_and(bypasses, emit.compare(Emitter::Predicate::ne, number(program.scalars[source]),
                                            number(program.scalars[written])));
  }
  return bypasses;
}

}  // namespace gems::compiler
