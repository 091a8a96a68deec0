#include "runtime/compiler/cpu/program.h"

#include <set>

#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler {

using namespace mlir;

namespace {

SmallVector<std::int64_t, 4> strides_of(ArrayRef<std::int64_t> shape, int fastest) {
  SmallVector<std::int64_t, 4> strides(shape.size(), 1);
  std::int64_t step = fastest < 0 ? 1 : shape[fastest];
  for (auto dim = static_cast<int>(shape.size()); dim-- > 0;) {
    if (dim == fastest) continue;
    strides[dim] = step;
    step *= shape[dim];
  }
  return strides;
}

}  // namespace

Value Buffer::address(Emitter& emit, ArrayRef<Value> index) const {
  Value offset = emit.index(0);
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    Value position = index[dim];
    if (!position) continue;
    if (panel != 0 && dim + 1 == strides.size()) {
      offset = emit.add(offset, emit.mul(emit.bit_and(position, -panel), panel_stride / panel));
      position = emit.bit_and(position, panel - 1);
    }
    const int width = std::max(width_of(offset), width_of(position));
    offset = emit.widen(offset, width);
    offset = emit.add(offset, emit.widen(emit.mul(position, strides[dim]), width));
  }
  return emit.offset(base, element, offset);
}

Value Program::id(int axis) {
  return emit.load(emit.offset(place_, emit.getI32Type(), axis), emit.getI32Type(), 1);
}

Buffer Program::allocate(ArrayRef<std::int64_t> shape, Type element, int fastest) {
  const Value base = emit.offset(scratch_, emit.getI8Type(), scratch_bytes_);
  scratch_bytes_ += std::max(ShapedType::getNumElements(shape) * bytes_of(element), kCacheLine);
  return {.base = base, .element = element, .strides = strides_of(shape, fastest)};
}

Buffer Program::memory_for(Value tile) {
  if (const Value base = destinations.lookup(tile)) return buffer_at(base, tile);
  return allocate(tt::shape_of(tile), emit.lowered(tile.getType()));
}

Buffer Program::buffer_at(Value base, Value tile) {
  return {.base = base,
          .element = emit.lowered(tile.getType()),
          .strides = strides_of(tt::shape_of(tile), -1)};
}

void Program::walk(ArrayRef<View> roots, function_ref<void(const View&)> visit,
                   function_ref<bool(const View&)> is_leaf) const {
  std::set<View> seen;
  const auto enter = [&](const auto& self, const View& view) -> void {
    if (!seen.insert(view).second) return;
    Operation* op = view.value.getDefiningOp();
    if (!holds(view.value) && is_lanewise(op) && !(is_leaf && is_leaf(view))) {
      for (const Value operand : op->getOperands()) self(self, view.operand(operand));
    }
    visit(view);
  };
  for (const View& root : roots) enter(enter, root);
}

}  // namespace gems::compiler
