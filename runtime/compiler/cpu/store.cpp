#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

#include "runtime/compiler/cpu/cursor.h"
#include "runtime/compiler/cpu/sweep.h"
#include "runtime/compiler/cpu/tile_ops.h"

namespace gems::compiler {

using namespace mlir;
using Predicate = Emitter::Predicate;

namespace {

/// Runs the sweep along the dimension in which the store is contiguous, if there is one.
void follow_pointer(Program& program, Sweep& sweep) {
  const View pointer = View::of(sweep.store.getPointer());
  for (const std::int8_t loop : pointer.loops) {
    if (loop != View::kFixed && program.lanes.along(pointer, loop, true) == Lanes::affine) {
      sweep.axis = static_cast<unsigned char>(loop);
    }
  }
}

/// The bytes that a contiguous tile of pointers covers.
struct Range {
  Value begin;
  std::int64_t bytes;

  Range(Program& program, Cursor& start, const View& pointers)
      : begin(
            LLVM::PtrToIntOp::create(program.emit, program.emit.getI64Type(), start.at(pointers))),
        bytes(tt::lanes_in(pointers.value) *
              bytes_of(program.emit.lowered(tt::pointee_of(pointers.value.getType())))) {}
};

/// Whether the store changes nothing that these loads have yet to read.
Value is_harmless(Program& program, const Sweep& sweep, ArrayRef<View> loads) {
  Emitter& emit = program.emit;
  Cursor start(program, Values(sweep.shape.size(), emit.index(0)), 1, {.axis = sweep.axis});
  const Range written(program, start, View::of(tt::StoreOp(sweep.store).getPointer()));
  Value harmless = emit.integer(emit.getI1Type(), 1);
  for (const View& load : loads) {
    const Range read(program, start, load.operand(load.value.getDefiningOp()->getOperand(0)));
    // Writing may trail reading, as long as it moves no faster.
    const Value lead = emit.sub(read.begin, written.begin);
    const Value trails =
        emit.compare(Predicate::sge, lead, std::max<std::int64_t>(written.bytes - read.bytes, 0));
    const Value beyond = emit.compare(Predicate::sle, lead, -read.bytes);
    harmless = emit.bit_and(harmless, emit.bit_or(trails, beyond));
  }
  return harmless;
}

void emit_after_loading(Program& program, Sweep sweep, ArrayRef<View> loads) {
  for (const View& load : loads) {
    const Buffer copy =
        program.allocate(tt::shape_of(load.value), program.emit.lowered(load.value.getType()));
    Sweep fill = Sweep::filling(load.value, copy);
    fill.rare = true;
    emit_sweep(program, fill);
    program.buffers[load.value] = copy;
  }
  sweep.rare = true;
  emit_sweep(program, sweep);
  for (const View& load : loads) program.buffers.erase(load.value);
}

}  // namespace

void emit_store(Program& program, tt::StoreOp op, bool must_check, PrefetchPlan& prefetches) {
  Sweep sweep = Sweep::over(op.getPointer());
  sweep.store = op;
  follow_pointer(program, sweep);
  prefetches.add_prefetches(program, sweep);

  SmallVector<View> loads;
  program.walk(sweep.roots(), [&](const View& view) {
    if (view.value.getDefiningOp<tt::LoadOp>() && !program.holds(view.value)) loads.push_back(view);
  });
  if (!must_check || loads.empty()) {
    emit_sweep(program, sweep);
    return;
  }
  program.emit.when(
      is_harmless(program, sweep, loads), [&] { emit_sweep(program, sweep); },
      [&] { emit_after_loading(program, sweep, loads); });
}

}  // namespace gems::compiler
