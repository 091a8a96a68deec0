#include "runtime/compiler/analysis/view.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/UB/IR/UBOps.h>

#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler {

using namespace mlir;

namespace {

SmallVector<std::int64_t> long_dims(Value tile) {
  return llvm::filter_to_vector(tt::shape_of(tile), [](std::int64_t size) { return size != 1; });
}

}  // namespace

View View::of(Value value) {
  View view{.value = value};
  for (auto [dim, size] : llvm::enumerate(tt::shape_of(value))) {
    view.loops.push_back(size == 1 ? kFixed : static_cast<std::int8_t>(dim));
  }
  return view;
}

View View::operand(Value source) const {
  Operation* op = value.getDefiningOp();
  const auto shape = tt::shape_of(source);
  View view{.value = source};
  view.loops.resize(shape.size(), kFixed);
  if (auto trans = dyn_cast<tt::TransOp>(op)) {
    for (auto [dim, loop] : llvm::zip(trans.getOrder(), loops)) view.loops[dim] = loop;
    return view;
  }
  // Only a change of rank moves dimensions, and it keeps the long ones in order.
  const bool reshapes = isa<tt::ExpandDimsOp, tt::ReshapeOp>(op);
  const auto moving = llvm::filter_to_vector(loops, [](int loop) { return loop != kFixed; });
  for (std::size_t dim = 0, next = 0; dim < shape.size(); ++dim) {
    if (shape[dim] != 1) view.loops[dim] = reshapes ? moving[next++] : loops[dim];
  }
  return view;
}

int View::dim_of(int loop) const {
  const auto* found = llvm::find(loops, loop);
  return found == loops.end() ? -1 : static_cast<int>(found - loops.begin());
}

bool View::operator<(const View& other) const {
  if (value == other.value) return loops < other.loops;
  return std::less<>()(value.getAsOpaquePointer(), other.value.getAsOpaquePointer());
}

bool is_view(Operation* op) {
  if (isa<tt::ReshapeOp>(op)) return long_dims(op->getOperand(0)) == long_dims(op->getResult(0));
  return isa<tt::SplatOp, tt::UnsplatOp, tt::BroadcastOp, tt::ExpandDimsOp, tt::TransOp>(op);
}

bool is_lanewise(Operation* op) {
  return op != nullptr && (op->hasTrait<OpTrait::Elementwise>() || is_view(op) ||
                           isa<tt::LoadOp, tt::MakeRangeOp, arith::ConstantOp, ub::PoisonOp>(op));
}

bool is_index_arithmetic(Operation* op) {
  return is_view(op) ||
         isa<tt::MakeRangeOp, tt::AddPtrOp, tt::BitcastOp, arith::ConstantOp, arith::AddIOp,
             arith::SubIOp, arith::MulIOp, arith::DivSIOp, arith::DivUIOp, arith::RemSIOp,
             arith::RemUIOp, arith::ExtSIOp, arith::TruncIOp, arith::CmpIOp, arith::AndIOp>(op);
}

int cost_of(Operation* op) {
  if (is_index_arithmetic(op)) return 0;
  if (isa<arith::DivFOp, math::SqrtOp, math::RsqrtOp>(op)) return 8;
  if (isa<math::AbsFOp, math::AbsIOp, math::FmaOp, math::CopySignOp>(op)) return 1;
  return isa<math::MathDialect>(op->getDialect()) || isa<arith::RemFOp, tt::ExternOp>(op) ? 12 : 1;
}

int innermost(ArrayRef<std::int64_t> shape) {
  for (auto dim = static_cast<int>(shape.size()); dim-- > 0;) {
    if (shape[dim] != 1) return dim;
  }
  return 0;
}

}  // namespace gems::compiler
