#include "runtime/compiler/cpu/transpose.h"

namespace gems::compiler {

using namespace mlir;

namespace {

/// Exchanges one bit of the lane's number with which of the two vectors it is in.
std::pair<Value, Value> exchange_bit(Emitter& emit, Value a, Value b, int bit) {
  const int side = width_of(a);
  const Value low = emit.shuffle(a, b, side, [&](int i) { return i & bit ? side + i - bit : i; });
  return {low, emit.shuffle(a, b, side, [&](int i) { return i & bit ? side + i : i + bit; })};
}

void transpose_block(Emitter& emit, Values& rows) {
  const auto side = static_cast<int>(rows.size());
  for (int bit = 1; bit < side; bit *= 2) {
    for (int row = 0; row < side; ++row) {
      if ((row & bit) != 0) continue;
      std::tie(rows[row], rows[row + bit]) = exchange_bit(emit, rows[row], rows[row + bit], bit);
    }
  }
}

}  // namespace

void emit_transpose(Emitter& emit, ArrayRef<std::int64_t> strip, const Buffer& from, int from_axis,
                    const Buffer& to, int to_axis, const Values& corner, Value length) {
  const auto side = static_cast<int>(strip[to_axis]);
  emit.loop(emit.index(0), length, side, [&](Value first) {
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

Value sum_each(Emitter& emit, Values vectors) {
  const auto side = static_cast<int>(vectors.size());
  for (int bit = 1; bit < side; bit *= 2) {
    for (int row = 0; row < side; row += 2 * bit) {
      const auto [low, high] = exchange_bit(emit, vectors[row], vectors[row + bit], bit);
      vectors[row] = emit.sum(low, high);
    }
  }
  return vectors[0];
}

}  // namespace gems::compiler
