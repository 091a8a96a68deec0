#include "runtime/compiler/cpu/transpose.h"

namespace gems::compiler {

using namespace mlir;

namespace {

/// Each round exchanges one bit of the row's number with that bit of the lane's.
void transpose_block(Emitter& emit, Values& rows) {
  const auto side = static_cast<int>(rows.size());
  for (int bit = 1; bit < side; bit *= 2) {
    for (int row = 0; row < side; ++row) {
      if ((row & bit) != 0) continue;
      const Value a = rows[row];
      const Value b = rows[row + bit];
      rows[row] = emit.shuffle(a, b, side, [&](int i) { return i & bit ? side + i - bit : i; });
      rows[row + bit] =
          emit.shuffle(a, b, side, [&](int i) { return i & bit ? side + i : i + bit; });
    }
  }
}

}  // namespace

void emit_transpose(Program& program, ArrayRef<std::int64_t> shape, const Buffer& from,
                    int from_axis, const Buffer& to, int to_axis) {
  Emitter& emit = program.emit;
  const std::int64_t lanes = program.machine.lanes / (bytes_of(to.element) == 8 ? 2 : 1);
  const auto side = static_cast<int>(std::min({lanes, shape[from_axis], shape[to_axis]}));
  SmallVector<std::int64_t> steps(shape.size(), 1);
  steps[from_axis] = steps[to_axis] = side;
  emit.nest(shape, steps, [&](const Values& corner) {
    const Value source = from.address(emit, corner);
    const Value target = to.address(emit, corner);
    Values rows = llvm::map_to_vector(llvm::seq(side), [&](int row) {
      return emit.load(emit.offset(source, from.element, row * from.strides[to_axis]), from.element,
                       side);
    });
    transpose_block(emit, rows);
    for (int row = 0; row < side; ++row) {
      emit.store(emit.offset(target, to.element, row * to.strides[from_axis]), rows[row]);
    }
  });
}

}  // namespace gems::compiler
