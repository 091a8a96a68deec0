#include "runtime/compiler/cpu/elementwise.h"
#include "runtime/compiler/cpu/sweep.h"
#include "runtime/compiler/cpu/tile_ops.h"

namespace gems::compiler {

using namespace mlir;
using Predicate = Emitter::Predicate;

namespace {

/// Scans tiles in place, a vector at a time. Each vector first scans its own lanes, if they run
/// along the axis, and then takes in the total of what came before it.
struct Scan {
  Program& program;
  tt::ScanOp op;
  SmallVector<Buffer> buffers;
  int width;
  bool along_lanes;

  /// Lane `i` of each result is lane `pick(i)` of that vector, counted in the scan's direction.
  Values shuffled(const Values& vectors, function_ref<int(int)> pick) {
    const auto turned = [&](int lane) { return op.getReverse() ? width - 1 - lane : lane; };
    return llvm::map_to_vector(vectors, [&](Value vector) {
      return program.emit.shuffle(vector, vector, width,
                                  [&](int lane) { return turned(pick(turned(lane))); });
    });
  }

  /// Scans the line of vectors that passes through `position`.
  void scan_line(Values position, std::int64_t length) {
    Emitter& emit = program.emit;
    const int step = along_lanes ? width : 1;
    const Values nothing = llvm::map_to_vector(buffers, [&](const Buffer& buffer) {
      return emit.widen(emit.zero(buffer.element), width);
    });
    const Value begin = emit.index(0);
    emit.loop(begin, emit.index(length), step, nothing, [&](Value done, const Values& total) {
      position[op.getAxis()] = op.getReverse() ? emit.sub(emit.index(length - step), done) : done;
      Values values = llvm::map_to_vector(buffers, [&](const Buffer& buffer) {
        return emit.load(buffer.address(emit, position), buffer.element, width);
      });
      for (int gap = 1; gap < step; gap *= 2) {
        const Value lanes = emit.count_from(emit.integer(emit.getI32Type(), 0), width);
        const Value has_earlier = op.getReverse() ? emit.compare(Predicate::slt, lanes, width - gap)
                                                  : emit.compare(Predicate::sge, lanes, gap);
        const Values earlier = shuffled(values, [&](int i) { return std::max(i - gap, 0); });
        values = combine_where(program, op, has_earlier, earlier, values);
      }
      values = combine_where(program, op, emit.compare(Predicate::ne, done, 0), total, values);
      for (auto [buffer, value] : llvm::zip(buffers, values)) {
        emit.store(buffer.address(emit, position), value);
      }
      return along_lanes ? shuffled(values, [&](int) { return width - 1; }) : values;
    });
  }
};

}  // namespace

void emit_scan(Program& program, tt::ScanOp op) {
  Sweep sweep = Sweep::over(op.getSources().front());
  const std::int64_t lanes = std::min<std::int64_t>(program.machine.lanes, sweep.shape[sweep.axis]);
  Scan scan{.program = program,
            .op = op,
            .width = static_cast<int>(lanes),
            .along_lanes = std::cmp_equal(op.getAxis(), sweep.axis)};
  for (auto [source, result] : llvm::zip(op.getSources(), op.getResult())) {
    scan.buffers.push_back(program.memory_for(result));
    sweep.fills.push_back({View::of(source), scan.buffers.back()});
  }
  emit_sweep(program, sweep);

  const std::int64_t length = sweep.shape[op.getAxis()];
  SmallVector<std::int64_t> steps(sweep.shape.size(), 1);
  steps[sweep.axis] = lanes;
  steps[op.getAxis()] = length;
  program.emit.nest(sweep.shape, steps,
                    [&](const Values& position) { scan.scan_line(position, length); });
  for (auto [result, buffer] : llvm::zip(op.getResult(), scan.buffers)) {
    program.buffers[result] = buffer;
  }
}

}  // namespace gems::compiler
