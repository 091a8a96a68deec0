// Gathers and histograms, in which a value, and not an index, says where an element goes. The whole
// tile that it points into lies in shared memory.

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

#include "runtime/compiler/simt/program.h"

namespace gems::compiler::simt {

using namespace mlir;

namespace {

Buffer row_major(Program& program, Value tile) {
  const Arrangement plain(program.group.held_as(tile.getType()), list_of(bits_of(tile)));
  return program.shared.allocate(plain)[0];
}

}  // namespace

void emit_gather(Program& program, tt::GatherOp op) {
  WorkGroup& group = program.group;
  const Value source = op.getSource();
  const Layout layout = program.plan.of(op);
  const Tile picks = program.tile(op.getIndices(), layout);
  const Tile elements = program.tile(source);
  const Buffer buffer = row_major(program, source);
  group.touch(buffer.memory, /*writes=*/true);
  buffer.write(group, elements);
  group.touch(buffer.memory, /*writes=*/false);

  // The other dimensions are the same on both sides.
  const Bits axis = bits_of(source, op.getAxis());
  BitList map(std::popcount(bits_of(op)), kNoBit);
  for (const auto [from, to] : llvm::zip(list_of(bits_of(op) & ~bits_of(op, op.getAxis())),
                                         list_of(bits_of(source) & ~axis))) {
    map[from] = to;
  }
  const auto pick = [&](Bits index) {
    const Value given = group.resize_unsigned(picks.at(index), group.getI32Type());
    const Value place = group.bit_and(given, tt::shape_of(source)[op.getAxis()] - 1);
    const Value skipped = group.add(group.mul(place, buffer.arrangement.offset(axis & -axis)),
                                    buffer.arrangement.offset(mapped(index, map)));
    return buffer.read(group, {layout.threads.mapped(map)}, skipped).registers;
  };
  program.hold(op, tiles_from(layout, pick)[0]);
}

void emit_histogram(Program& program, tt::HistogramOp op) {
  WorkGroup& group = program.group;
  const Tiles operands = program.tiles(op->getOperands());
  const Layout layout = program.plan.of(op);
  const Buffer counts = row_major(program, op);
  group.touch(counts.memory, /*writes=*/true);
  counts.write(group, tiles_from(layout, [&](Bits) { return Values{group.word(0)}; })[0]);

  group.touch(counts.memory, /*writes=*/true);
  const Value owns = group.is_owner(operands[0].layout.threads);
  for (const Bits index : indices_within(operands[0].layout.registers)) {
    const Value bin = group.resize_unsigned(operands[0].at(index), group.getI64Type());
    Value counted = group.compare(WorkGroup::Predicate::ult, bin, tt::lanes_in(op));
    if (op.getMask()) counted = group.bit_and(counted, operands[1].at(index));
    group.when(group.both(owns, counted), [&] {
      const Value offset = group.mul(group.resize(bin, group.getI32Type()), 4);
      const Value address = group.moved(counts.address, offset);
      LLVM::AtomicRMWOp::create(group, LLVM::AtomicBinOp::add, address, group.word(1),
                                LLVM::AtomicOrdering::monotonic, group.gpu.work_group_scope);
    });
  }
  group.touch(counts.memory, /*writes=*/false);
  program.hold(op, counts.read(group, layout));
}

}  // namespace gems::compiler::simt
