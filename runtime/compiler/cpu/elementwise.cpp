#include "runtime/compiler/cpu/elementwise.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/UB/IR/UBOps.h>
#include <mlir/IR/IRMapping.h>
#include <mlir/IR/Matchers.h>

#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler {

using namespace mlir;
using Predicate = Emitter::Predicate;

namespace {

/// The divisor, with 1 in each lane where the division would trap.
Value safe_divisor(Emitter& emit, Value dividend, Value divisor, bool is_signed) {
  const Type type = divisor.getType();
  Value traps = emit.compare(Predicate::eq, divisor, 0);
  if (is_signed) {
    const std::int64_t least = llvm::minIntN(getElementTypeOrSelf(type).getIntOrFloatBitWidth());
    const Value minus_one = emit.compare(Predicate::eq, divisor, -1);
    traps =
        emit.bit_or(traps, emit.bit_and(minus_one, emit.compare(Predicate::eq, dividend, least)));
  }
  return emit.select(traps, emit.integer(type, 1), divisor);
}

bool may_shift_too_far(Operation* op) {
  if (!isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op)) return false;
  APInt count;
  return !matchPattern(op->getOperand(1), m_ConstantInt(&count)) || count.uge(count.getBitWidth());
}

Value constant_element(Emitter& emit, arith::ConstantOp constant) {
  const auto tile = dyn_cast<SplatElementsAttr>(constant.getValue());
  return arith::ConstantOp::create(emit,
                                   tile ? tile.getSplatValue<TypedAttr>() : constant.getValue());
}

/// Whether it can run on vectors, and on any values.
bool is_plain_arithmetic(Region& function) {
  const auto computes = [](Operation& op) { return is_lanewise(&op) && !isa<tt::LoadOp>(op); };
  return function.hasOneBlock() && llvm::all_of(function.front().without_terminator(), computes);
}

Values call_for_each_lane(Program& program, Region& function, TypeRange results,
                          const Values& arguments) {
  Emitter& emit = program.emit;
  return emit.for_each_lane(arguments, results, [&](const Values& scalars) {
    return program.lower_function(function, results, scalars);
  });
}

}  // namespace

Value apply(Emitter& emit, OpResult result, Values operands) {
  Operation* op = result.getOwner();
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) return constant_element(emit, constant);
  if (isa<ub::PoisonOp>(op)) return emit.zero(emit.lowered(result.getType()));
  if (isa<arith::SelectOp>(op)) return emit.select(operands[0], operands[1], operands[2]);
  if (isa<tt::AddPtrOp>(op)) {
    return emit.offset(operands[0], emit.lowered(tt::pointee_of(result.getType())), operands[1]);
  }

  int width = 1;
  for (const Value operand : operands) width = std::max(width, width_of(operand));
  for (Value& operand : operands) operand = emit.widen(operand, width);
  const auto types = llvm::map_to_vector(op->getResultTypes(), [&](Type type) {
    return Emitter::vector_of(emit.lowered(type), width);
  });

  if (isa<tt::IntToPtrOp>(op)) return LLVM::IntToPtrOp::create(emit, types[0], operands[0]);
  if (isa<tt::PtrToIntOp>(op)) return LLVM::PtrToIntOp::create(emit, types[0], operands[0]);
  if (isa<tt::BitcastOp>(op)) {
    if (types[0] == operands[0].getType()) return operands[0];
    return emit.op<arith::BitcastOp>(types[0], operands[0]);
  }
  const bool divides_signed =
      isa<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp, arith::FloorDivSIOp>(op);
  if (divides_signed || isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op)) {
    operands[1] = safe_divisor(emit, operands[0], operands[1], divides_signed);
  }

  IRMapping unused;
  Operation* copy = emit.insert(op->cloneWithoutRegions(unused));
  copy->setOperands(operands);
  for (auto [value, type] : llvm::zip(copy->getResults(), types)) value.setType(type);
  const Value value = copy->getResult(result.getResultNumber());
  // Out of range these give poison, which would make a later branch or address undefined.
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op) || may_shift_too_far(copy)) {
    return LLVM::FreezeOp::create(emit, value);
  }
  return value;
}

Values call(Program& program, Region& function, TypeRange results, const Values& arguments) {
  if (!is_plain_arithmetic(function)) {
    return call_for_each_lane(program, function, results, arguments);
  }
  Block& body = function.front();
  DenseMap<Value, Value> local;
  for (auto [parameter, value] : llvm::zip(body.getArguments(), arguments)) {
    local[parameter] = value;
  }
  const auto lookup = [&](Value value) {
    return local.lookup_or(value, program.scalars.lookup(value));
  };
  for (Operation& inner : body.without_terminator()) {
    for (const OpResult result : inner.getResults()) {
      const Value value =
          apply(program.emit, result, llvm::map_to_vector(inner.getOperands(), lookup));
      local[result] = value;
    }
  }
  return llvm::map_to_vector(body.getTerminator()->getOperands(), [&](Value value) {
    return program.emit.widen(lookup(value), width_of(arguments.front()));
  });
}

Values combine(Program& program, Operation* op, ArrayRef<Value> a, ArrayRef<Value> b) {
  Values both(a);
  both.append(b.begin(), b.end());
  return call(program, op->getRegion(0), op->getResultTypes(), both);
}

Values combine_where(Program& program, Operation* op, Value condition, ArrayRef<Value> a,
                     ArrayRef<Value> b) {
  Emitter& emit = program.emit;
  if (is_plain_arithmetic(op->getRegion(0))) {
    Values combined = combine(program, op, a, b);
    for (auto [value, alone] : llvm::zip(combined, b)) value = emit.select(condition, value, alone);
    return combined;
  }
  // A loop in the combiner might never end on values that are not meant for it.
  Values all{emit.widen(condition, width_of(b.front()))};
  llvm::append_range(all, llvm::concat<const Value>(a, b));
  return emit.for_each_lane(all, op->getResultTypes(), [&](const Values& lane) {
    const auto left = ArrayRef(lane).slice(1, a.size());
    const auto right = ArrayRef(lane).take_back(b.size());
    const auto combined = [&] { return combine(program, op, left, right); };
    return emit.branch(lane[0], ValueRange(right).getTypes(), combined,
                       [&] { return Values(right); });
  });
}

}  // namespace gems::compiler
