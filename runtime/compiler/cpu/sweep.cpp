#include "runtime/compiler/cpu/sweep.h"

#include "runtime/compiler/cpu/extents.h"
#include "runtime/compiler/cpu/row.h"
#include "runtime/compiler/cpu/transpose.h"

namespace gems::compiler {

using namespace mlir;

namespace {

// For thinner tiles a gather is as fast as a transposition.
constexpr std::int64_t kThinnestTransposed = 4;

/// For a view that reads memory: the loop along which it is contiguous. Else -1.
int contiguous_loop(Program& program, const Sweep& sweep, const View& view) {
  if (program.buffers.contains(view.value)) {
    return view.loops[innermost(tt::shape_of(view.value))];
  }
  auto load = view.value.getDefiningOp<tt::LoadOp>();
  if (!load || program.holds(view.value)) return -1;
  const View pointer = view.operand(load.getPointer());
  if (program.lanes.along(pointer, sweep.axis, /*in_run=*/true) != Lanes::varying) {
    return sweep.axis;
  }
  for (const std::int8_t loop : view.loops) {
    if (loop != View::kFixed && program.lanes.along(pointer, loop, true) == Lanes::affine) {
      return loop;
    }
  }
  return -1;
}

/// The reads that are contiguous across the sweep, which would otherwise be gathers.
struct CrosswiseReads {
  SmallVector<std::pair<View, int>> views;
  bool are_all = true;  ///< No other read runs along the sweep.

  CrosswiseReads(Program& program, const Sweep& sweep) {
    if (sweep.shape[sweep.axis] < kThinnestTransposed) return;
    program.walk(sweep.roots(), [&](const View& view) {
      if (view.dim_of(sweep.axis) < 0) return;
      const int loop = contiguous_loop(program, sweep, view);
      if (loop == sweep.axis) {
        are_all = false;
      } else if (loop >= 0 && sweep.shape[loop] >= kThinnestTransposed) {
        views.emplace_back(view, loop);
        are_all = are_all && loop == views.front().second;
      }
    });
  }
};

/// Loops over the sweep in blocks of `steps`.
void for_each_corner(Emitter& emit, const Sweep& sweep, ArrayRef<std::int64_t> steps,
                     function_ref<void(const Values&)> body) {
  Values ends;
  for (const int dim : llvm::seq(static_cast<int>(steps.size()))) {
    ends.push_back(steps[dim] == sweep.shape[dim] ? emit.index(1) : sweep.end(emit, dim));
  }
  emit.nest(ends, steps, body);
}

void emit_nest(Program& program, const Sweep& sweep, const std::map<View, Buffer>& staged) {
  RowEmitter rows(program, sweep, staged);
  SmallVector<std::int64_t> steps(sweep.shape.size(), 1);
  steps[sweep.axis] = sweep.shape[sweep.axis];
  for_each_corner(program.emit, sweep, steps,
                  [&](const Values& position) { rows.emit_row(position); });
  rows.publish();
}

/// Does `fill` by reading along loop `along`, and transposing in registers. It goes a strip of rows
/// at a time, which stays in the first-level cache between the two.
void fill_crosswise(Program& program, const Sweep& sweep, const Fill& fill, int along) {
  Emitter& emit = program.emit;
  const Type element = fill.buffer.element;
  const std::int64_t lanes = program.machine.lanes_of(bytes_of(element));
  SmallVector<std::int64_t> strip(sweep.shape.size(), 1);
  strip[along] = sweep.shape[along];
  strip[sweep.axis] = std::min({lanes, sweep.shape[along], sweep.shape[sweep.axis]});
  const Buffer turned = program.allocate(strip, element, along);

  for_each_corner(emit, sweep, strip, [&](const Values& corner) {
    const auto back = [&](Value position) { return emit.sub(emit.index(0), position); };
    Buffer at_corner = turned;
    at_corner.base = turned.address(emit, llvm::map_to_vector(corner, back));
    const Sweep reading{.shape = sweep.shape,
                        .extents = sweep.extents,
                        .axis = along,
                        .fills = {{fill.source, at_corner}}};
    const std::map<View, Buffer> nothing_staged;
    RowEmitter rows(program, reading, nothing_staged);
    emit.loop(strip[sweep.axis], 1, [&](Value row) {
      Values position = corner;
      position[sweep.axis] = emit.add(corner[sweep.axis], row);
      rows.emit_row(position);
    });
    emit_transpose(emit, strip, turned, along, fill.buffer, sweep.axis, corner,
                   sweep.end(emit, along));
  });
}

}  // namespace

Sweep Sweep::over(Value tile) {
  const auto shape = tt::shape_of(tile);
  Sweep sweep{.shape = llvm::to_vector<4>(shape), .axis = innermost(shape)};
  if (sweep.shape.empty()) sweep.shape = {1};
  return sweep;
}

Sweep Sweep::filling(Value tile, const Buffer& buffer, const Values& extents) {
  Sweep sweep = over(tile);
  sweep.extents = extents;
  sweep.fills.push_back({View::of(tile), buffer});
  return sweep;
}

SmallVector<View> Sweep::roots() const {
  SmallVector<View> views;
  const auto add_operands = [&](Operation* op) {
    llvm::append_range(views, llvm::map_range(op->getOperands(), View::of));
  };
  for (const Fill& fill : fills) views.push_back(fill.source);
  for (const tt::ReduceOp reduction : reductions) add_operands(reduction);
  if (store) add_operands(store);
  return views;
}

void emit_sweep(Program& program, const Sweep& sweep) {
  const CrosswiseReads crosswise(program, sweep);
  const bool only_fills =
      sweep.fills.size() == 1 && sweep.reductions.empty() && sweep.store == nullptr;
  if (only_fills && crosswise.are_all && !crosswise.views.empty()) {
    fill_crosswise(program, sweep, sweep.fills.front(), crosswise.views.front().second);
    return;
  }
  if (sweep.store && sweep.extents.empty() && !crosswise.views.empty()) {
    Sweep trimmed = sweep;
    trimmed.extents = stored_extents(program, sweep.store);
    emit_sweep(program, trimmed);
    return;
  }
  // Whole vectors are read, and any lane of one may be the index of a gather.
  Sweep staging = sweep;
  if (!staging.extents.empty() && !crosswise.views.empty()) {
    Emitter& emit = program.emit;
    const std::int64_t width =
        std::min<std::int64_t>(program.machine.lanes, sweep.shape[sweep.axis]);
    staging.extents[sweep.axis] =
        emit.bit_and(emit.add(sweep.extents[sweep.axis], width - 1), -width);
  }
  std::map<View, Buffer> staged;
  for (const auto& [view, along] : crosswise.views) {
    const Type element = program.emit.lowered(view.value.getType());
    const Buffer& copy = staged[view] = program.allocate(sweep.shape, element, sweep.axis);
    fill_crosswise(program, staging, {view, copy}, along);
  }
  emit_nest(program, sweep, staged);
}

void emit_fill(Program& program, Value tile, const Buffer& buffer, const Values& extents) {
  emit_sweep(program, Sweep::filling(tile, buffer, extents));
}

Buffer in_memory(Program& program, Value tile) {
  if (const auto kept = program.buffers.find(tile); kept != program.buffers.end()) {
    return kept->second;
  }
  const Buffer copy = program.allocate(tt::shape_of(tile), program.emit.lowered(tile.getType()));
  emit_fill(program, tile, copy);
  return copy;
}

}  // namespace gems::compiler
