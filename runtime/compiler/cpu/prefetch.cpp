#include "runtime/compiler/cpu/prefetch.h"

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
  program.walk(sweep.roots(), [&](const View& view) {
    auto load = view.value.getDefiningOp<tt::LoadOp>();
    if (!load || program.holds(view.value) || ++passes_[load] != 2) return;
    const View pointers = view.operand(load.getPointer());
    if (!can_prefetch(program, sweep, pointers)) return;
    sweep.prefetches.push_back({pointers, /*is_store=*/false});
    reread = load;
  });
  for (Operation* op = reread; op; op = op->getNextNode()) {
    auto store = dyn_cast<tt::StoreOp>(op);
    if (store && can_prefetch(program, sweep, View::of(store.getPointer())) &&
        served_stores_.insert(store).second) {
      sweep.prefetches.push_back({View::of(store.getPointer()), /*is_store=*/true});
    }
  }
}

}  // namespace gems::compiler
