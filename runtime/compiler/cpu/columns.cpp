#include "runtime/compiler/cpu/columns.h"

#include "runtime/compiler/cpu/elementwise.h"
#include "runtime/compiler/cpu/extents.h"
#include "runtime/compiler/cpu/reduction.h"

namespace gems::compiler {

using namespace mlir;

Value reduce_columns(Program& program, const Sweep& sweep, ArrayRef<Buffer> results) {
  // With more rows, the processor would lose track of the streams that it prefetches.
  constexpr std::int64_t kMostRows = 32;
  constexpr int kVectors = 4;
  const int width = program.machine.lanes;
  const int strip = kVectors * width;
  const auto goes_down = [](tt::ReduceOp op) { return op.getAxis() == 0 && identity_of(op); };
  if (sweep.shape.size() != 2 || sweep.axis != 1 || sweep.shape[0] > kMostRows ||
      sweep.shape[1] < strip || !sweep.fills.empty() || sweep.reductions.empty() ||
      sweep.reductions.size() > 2 || !llvm::all_of(sweep.reductions, goes_down)) {
    return {};
  }

  Emitter& emit = program.emit;
  const Interior interior(program, sweep.shape, sweep.roots());
  const Value zero = emit.index(0);
  const Value done =
      emit.select(emit.compare(Emitter::Predicate::eq, interior.extents[0], sweep.shape[0]),
                  emit.bit_and(interior.extents[1], -strip), zero);
  emit.loop(zero, done, strip, [&](Value first) {
    const auto column = [&](std::size_t index) {
      return emit.add(first, static_cast<std::int64_t>(index % kVectors) * width);
    };
    Values totals;
    for (const tt::ReduceOp op : sweep.reductions) {
      totals.append(kVectors, emit.widen(arith::ConstantOp::create(emit, identity_of(op)), width));
    }
    totals = emit.loop(zero, emit.index(sweep.shape[0]), 1, totals, [&](Value row, Values next) {
      for (auto [index, total] : llvm::enumerate(next)) {
        tt::ReduceOp op = sweep.reductions[index / kVectors];
        const Value term =
            interior.read(View::of(op.getSources()[0]), {row, column(index)}, 1, width);
        total = combine(program, op, term, total)[0];
      }
      return next;
    });
    for (auto [index, total] : llvm::enumerate(totals)) {
      emit.store(results[index / kVectors].address(emit, column(index)), total);
    }
  });
  return done;
}

}  // namespace gems::compiler
