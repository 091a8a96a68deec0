#include "runtime/compiler/analysis/lanes.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/IR/Matchers.h>

#include "runtime/compiler/arithmetic.h"
#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler {

using namespace mlir;

Lanes LaneAnalysis::along(const View& view, int loop, bool in_run) {
  const int dim = view.dim_of(loop);
  if (dim < 0) return Lanes::uniform;
  const std::tuple<Value, int, int> key(view.value, dim, in_run);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  const Lanes lanes = classify(view, loop, in_run);
  known_[key] = lanes;
  return lanes;
}

bool LaneAnalysis::makes_runs(const View& view, int loop) {
  Operation* op = view.value.getDefiningOp();
  if (!isa_and_nonnull<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op)) {
    return false;
  }
  APInt divisor;
  if (matchPattern(op->getOperand(1), m_ConstantInt(&divisor)) && divisor.slt(shortest_run_)) {
    return false;
  }
  return along(view.operand(op->getOperand(0)), loop, true) == Lanes::affine &&
         along(view.operand(op->getOperand(1)), loop) == Lanes::uniform;
}

Lanes LaneAnalysis::classify(const View& view, int loop, bool in_run) {
  Operation* op = view.value.getDefiningOp();
  if (!is_lanewise(op)) return Lanes::varying;
  if (isa<tt::MakeRangeOp>(op)) return Lanes::affine;
  // Other values may be kept in memory, where no one sees which run they came from.
  in_run = in_run && is_index_arithmetic(op);
  if (in_run && makes_runs(view, loop)) {
    return isa<arith::DivSIOp, arith::DivUIOp>(op) ? Lanes::uniform : Lanes::affine;
  }

  const auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return along(view.operand(operand), loop, in_run); });
  const auto moving = operands.size() - llvm::count(operands, Lanes::uniform);
  if (moving == 0) return Lanes::uniform;
  if (moving > 1 || llvm::is_contained(operands, Lanes::varying)) return Lanes::varying;

  // One operand is affine, and the others are uniform.
  const auto same_step = [&] {
    const auto size = [](Value pointer) {
      return bytes_of(getElementTypeOrSelf(tt::pointee_of(pointer.getType())));
    };
    return size(op->getOperand(0)) == size(view.value);
  };
  const Type element = getElementTypeOrSelf(view.value);
  const bool stays_affine =
      is_view(op) || isa<arith::AddIOp, tt::AddPtrOp, arith::ExtSIOp>(op) ||
      (isa<arith::SubIOp>(op) && operands[0] == Lanes::affine) ||
      (isa<arith::TruncIOp>(op) && element.getIntOrFloatBitWidth() >= 32) ||
      (isa<tt::BitcastOp>(op) && isa<tt::PointerType>(element) && same_step());
  return stays_affine ? Lanes::affine : Lanes::varying;
}

}  // namespace gems::compiler
