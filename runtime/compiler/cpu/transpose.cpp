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

void emit_transpose(Emitter& emit, ArrayRef<std::int64_t> strip, const Buffer& from, int from_axis,
                    const Buffer& to, int to_axis, const Values& corner) {
  const auto side = static_cast<int>(strip[to_axis]);
  emit.loop(strip[from_axis], side, [&](Value first) {
    Values in_strip(strip.size());
    Values in_tile = corner;
    in_strip[from_axis] = in_tile[from_axis] = first;
    const Value source = from.address(emit, in_strip);
    const Value target = to.address(emit, in_tile);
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
