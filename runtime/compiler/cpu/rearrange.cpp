// The operations that take an element from another lane than the one that it goes to.

#include "runtime/compiler/cpu/cursor.h"
#include "runtime/compiler/cpu/elementwise.h"
#include "runtime/compiler/cpu/sweep.h"
#include "runtime/compiler/cpu/tile_ops.h"

namespace gems::compiler {

using namespace mlir;

namespace {

int width_for(const Program& program, std::int64_t length) {
  return static_cast<int>(std::min<std::int64_t>(program.machine.lanes, length));
}

/// Puts the results of `op`, which have one shape, in memory. `body` gives a vector of each.
void fill_results(Program& program, Operation* op, function_ref<Values(Cursor&)> body) {
  const auto shape = tt::shape_of(op->getResult(0));
  const int axis = innermost(shape);
  const int width = width_for(program, shape[axis]);
  const auto buffers = llvm::map_to_vector(
      op->getResults(), [&](Value result) { return program.memory_for(result); });
  SmallVector<std::int64_t> steps(shape.size(), 1);
  steps[axis] = width;
  program.emit.nest(shape, steps, [&](const Values& position) {
    Cursor cursor(program, position, width, {.axis = axis});
    for (auto [buffer, value] : llvm::zip(buffers, body(cursor))) {
      program.emit.store(buffer.address(program.emit, position), value);
    }
  });
  for (auto [result, buffer] : llvm::zip(op->getResults(), buffers)) {
    program.buffers[result] = buffer;
  }
}

Value element_at(Emitter& emit, const Buffer& buffer, Value index) {
  return emit.offset(buffer.base, buffer.element, index);
}

}  // namespace

void emit_join(Program& program, tt::JoinOp op) {
  Emitter& emit = program.emit;
  const Buffer first = in_memory(program, op.getFirst());
  const Buffer second = in_memory(program, op.getSecond());
  const Buffer pairs = program.memory_for(op);
  const std::int64_t count = tt::lanes_in(op.getFirst());
  const int width = width_for(program, count);
  emit.loop(count, width, [&](Value index) {
    const auto read = [&](const Buffer& half) {
      const Value lanes = emit.load(element_at(emit, half, index), half.element, width);
      return emit.widen(lanes, std::max(width, 2));
    };
    const Value a = read(first);
    const Value mixed = emit.shuffle(a, read(second), 2 * width,
                                     [&](int lane) { return lane / 2 + lane % 2 * width_of(a); });
    emit.store(element_at(emit, pairs, emit.mul(index, 2)), mixed);
  });
  program.buffers[op] = pairs;
}

void emit_split(Program& program, tt::SplitOp op) {
  Emitter& emit = program.emit;
  const Buffer pairs = in_memory(program, op.getSource());
  const std::array halves{program.memory_for(op.getFirst()), program.memory_for(op.getSecond())};
  const std::int64_t count = tt::lanes_in(op.getFirst());
  const int width = width_for(program, count);
  emit.loop(count, width, [&](Value index) {
    const Value mixed =
        emit.load(element_at(emit, pairs, emit.mul(index, 2)), pairs.element, 2 * width);
    for (const int half : {0, 1}) {
      emit.store(element_at(emit, halves[half], index),
                 emit.shuffle(mixed, mixed, width, [&](int lane) { return 2 * lane + half; }));
    }
  });
  for (const int half : {0, 1}) program.buffers[op->getResult(half)] = halves[half];
}

void emit_gather(Program& program, tt::GatherOp op) {
  Emitter& emit = program.emit;
  const Buffer source = in_memory(program, op.getSource());
  const int axis = innermost(tt::shape_of(op));
  fill_results(program, op, [&](Cursor& cursor) {
    Values index = cursor.position();
    index[axis] = emit.count_from(index[axis], cursor.width());
    const Value picked =
        emit.resize_unsigned(cursor.lanes(View::of(op.getIndices())), emit.getI64Type());
    index[op.getAxis()] = emit.bit_and(picked, tt::shape_of(op.getSource())[op.getAxis()] - 1);
    const Value addresses = emit.widen(source.address(emit, index), cursor.width());
    return Values{emit.load(addresses, source.element, cursor.width())};
  });
}

void emit_histogram(Program& program, tt::HistogramOp op) {
  Emitter& emit = program.emit;
  const Type i32 = emit.getI32Type();
  const Buffer values = in_memory(program, op.getSource());
  const Buffer mask = op.getMask() ? in_memory(program, op.getMask()) : Buffer();
  fill_results(program, op,
               [&](Cursor& at) { return Values{emit.widen(emit.zero(i32), at.width())}; });
  const Buffer counts = program.buffers[op];
  emit.loop(tt::lanes_in(op.getSource()), 1, [&](Value index) {
    const auto read = [&](const Buffer& from) {
      return emit.load(element_at(emit, from, index), from.element, 1);
    };
    const Value bin = emit.resize_unsigned(read(values), emit.getI64Type());
    Value counted = emit.compare(Emitter::Predicate::ult, bin, tt::lanes_in(op));
    if (mask.base) counted = emit.bit_and(counted, read(mask));
    emit.when(counted, [&] {
      const Value count = element_at(emit, counts, bin);
      emit.store(count, emit.add(emit.load(count, i32, 1), 1));
    });
  });
}

// Which elements form a pack is left open, so each is packed with itself.
void emit_map(Program& program, tt::MapOp op) {
  const std::size_t pack = op.getPack();
  SmallVector<Type> types;
  for (const Type type : op.getResultTypes()) types.append(pack, type);
  fill_results(program, op, [&](Cursor& cursor) {
    Values arguments;
    for (const Value source : op.getSources())
      arguments.append(pack, cursor.lanes(View::of(source)));
    const Values packs = call(program, op.getFunction(), types, arguments);
    return llvm::map_to_vector(llvm::seq(op->getNumResults()),
                               [&](std::size_t result) { return packs[result * pack]; });
  });
}

}  // namespace gems::compiler
