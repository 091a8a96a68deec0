#include "runtime/compiler/cpu/reduction.h"

#include <mlir/IR/Matchers.h>

#include "runtime/compiler/cpu/elementwise.h"

namespace gems::compiler {

using namespace mlir;

namespace {

/// For `a > b ? a : b` and its mirror image, which are one instruction where `maxnumf` is three.
TypedAttr identity_of_choice(Block& body) {
  auto choice = body.getTerminator()->getOperand(0).getDefiningOp<arith::SelectOp>();
  auto test = choice ? choice.getCondition().getDefiningOp<arith::CmpFOp>() : nullptr;
  if (!test || !llvm::equal(test.getOperands(), body.getArguments()) ||
      !llvm::equal(choice.getOperands().drop_front(), body.getArguments())) {
    return {};
  }
  const bool is_max = test.getPredicate() == arith::CmpFPredicate::OGT;
  if (!is_max && test.getPredicate() != arith::CmpFPredicate::OLT) return {};
  const auto type = cast<FloatType>(choice.getType());
  return FloatAttr::get(type, APFloat::getInf(type.getFloatSemantics(), /*Negative=*/is_max));
}

}  // namespace

TypedAttr identity_of(tt::ReduceOp op) {
  if (op.getNumResults() != 1) return {};
  Operation* only = only_operation_of(op);
  if (only == nullptr) return identity_of_choice(op.getCombiner().front());
  return arith::getNeutralElement(only).value_or(TypedAttr());
}

Operation* only_operation_of(tt::ReduceOp op) {
  Block& body = op.getCombiner().front();
  Operation& only = body.front();
  const bool is_all =
      llvm::hasNItems(body, 2) && only.getNumResults() == 1 &&
      llvm::equal(body.getTerminator()->getOperands(), only.getResults()) &&
      std::ranges::is_permutation(Values(only.getOperands()), Values(body.getArguments()));
  return is_all ? &only : nullptr;
}

Reduction::Reduction(Program& program, tt::ReduceOp op, int vector_axis)
    : program_(program),
      op_(op),
      in_registers_(std::cmp_equal(op.getAxis(), vector_axis)),
      identity_(identity_of(op)) {
  if (in_registers_ && tt::lanes_in(op.getResult()[0]) == 1) return;
  for (const Value result : op.getResult()) {
    buffers_.push_back(program.memory_for(result));
  }
}

Values Reduction::start(int width) {
  Emitter& emit = program_.emit;
  if (!in_registers_) return {};
  return llvm::map_to_vector(op_.getResultTypes(), [&](Type type) {
    return emit.widen(
        identity_ ? arith::ConstantOp::create(emit, identity_) : emit.zero(emit.lowered(type)),
        width);
  });
}

Values Reduction::step(Cursor& cursor, ArrayRef<Value> registers) {
  Emitter& emit = program_.emit;
  const Values next = llvm::map_to_vector(
      op_.getSources(), [&](Value source) { return cursor.lanes(View::of(source)); });
  if (in_registers_ && identity_) {
    const auto changes_nothing = [&](Value value) {
      SplatElementsAttr lanes;
      return matchPattern(value, m_Constant(&lanes)) &&
             lanes.getSplatValue<Attribute>() == identity_;
    };
    // The input comes first: that is the operand which x86's maximum has to test for NaN.
    return changes_nothing(next[0]) ? Values(registers) : merge(next, registers);
  }

  Values addresses;
  Values so_far(registers);
  if (!in_registers_) {
    for (auto [result, buffer] : llvm::enumerate(buffers_)) {
      addresses.push_back(address(result, cursor.position()));
      so_far.push_back(emit.load(addresses.back(), buffer.element, cursor.width()));
    }
  }
  // With no identity to start from, the first step takes its input as it is.
  const Value is_later = emit.compare(Emitter::Predicate::ne, cursor.position()[op_.getAxis()], 0);
  const Values folded = combine_where(program_, op_, is_later, so_far, next);
  for (auto [to, value] : llvm::zip(addresses, folded)) emit.store(to, value);
  return in_registers_ ? folded : Values();
}

Values Reduction::merge(ArrayRef<Value> a, ArrayRef<Value> b) {
  return a.empty() ? Values() : combine(program_, op_, a, b);
}

void Reduction::finish_row(const Values& position, Values registers) {
  if (!in_registers_) return;
  Emitter& emit = program_.emit;
  for (int half = width_of(registers[0]) / 2; half > 0; half /= 2) {
    const auto halves_from = [&](int lane) {
      return llvm::map_to_vector(registers, [&](Value value) {
        return emit.shuffle(value, value, half, [&](int i) { return lane + i; });
      });
    };
    const Values low = halves_from(0);
    registers = merge(low, halves_from(half));
  }
  if (buffers_.empty()) scalars_ = registers;
  for (std::size_t i = 0; i < buffers_.size(); ++i) emit.store(address(i, position), registers[i]);
}

void Reduction::publish() {
  for (auto [result, value] : llvm::zip(op_.getResult(), scalars_)) {
    program_.scalars[result] = value;
  }
  for (auto [result, buffer] : llvm::zip(op_.getResult(), buffers_)) {
    program_.buffers[result] = buffer;
  }
}

Value Reduction::address(std::size_t result, Values position) {
  position.erase(position.begin() + op_.getAxis());
  return buffers_[result].address(program_.emit, position);
}

}  // namespace gems::compiler
