#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

#include "runtime/compiler/cpu/cursor.h"
#include "runtime/compiler/cpu/sweep.h"
#include "runtime/compiler/cpu/tile_ops.h"

namespace gems::compiler {

using namespace mlir;

namespace {

// On x86 every atomic update is a full barrier anyway, so all orderings get the strongest. AArch64
// gets the same, which makes each update acquire and release: a kernel that is right on one is
// right on the other.
constexpr auto kOrdering = LLVM::AtomicOrdering::seq_cst;

/// Atomics work on whole bytes of integer.
Value to_bits(Emitter& emit, Value value) {
  if (value.getType().isInteger(1)) return emit.op<arith::ExtUIOp>(emit.getI8Type(), value);
  return emit.bitcast(value, emit.getIntegerType(value.getType().getIntOrFloatBitWidth()));
}

Value from_bits(Emitter& emit, Value bits, Type type) {
  return type.isInteger(1) ? emit.resize(bits, type) : emit.bitcast(bits, type);
}

/// What the address held, and whether that was `expected`.
Values compare_exchange(Emitter& emit, Value address, Value expected, Value desired) {
  const Value pair =
      LLVM::AtomicCmpXchgOp::create(emit, address, expected, desired, kOrdering, kOrdering);
  return {LLVM::ExtractValueOp::create(emit, pair, 0), LLVM::ExtractValueOp::create(emit, pair, 1)};
}

Value add_real(Emitter& emit, Value address, Value amount) {
  const Type bits = to_bits(emit, amount).getType();
  const auto alignment = static_cast<unsigned>(bytes_of(bits));
  auto guess = LLVM::LoadOp::create(emit, bits, address, alignment);
  guess.setOrdering(LLVM::AtomicOrdering::monotonic);
  const Values last = emit.loop_while(
      {guess, emit.zero(emit.getI1Type())},
      [&](const Values& tried) { return emit.compare(Emitter::Predicate::eq, tried[1], 0); },
      [&](const Values& tried) {
        const Value sum = emit.op<arith::AddFOp>(emit.bitcast(tried[0], amount.getType()), amount);
        return compare_exchange(emit, address, tried[0], to_bits(emit, sum));
      });
  return last[0];
}

Value update(Emitter& emit, tt::Update kind, Value address, Value value) {
  using Op = LLVM::AtomicBinOp;
  const auto with = [&](Op op) {
    return LLVM::AtomicRMWOp::create(emit, op, address, to_bits(emit, value), kOrdering);
  };
  switch (kind) {
    case tt::Update::k_and: return with(Op::_and);
    case tt::Update::k_or: return with(Op::_or);
    case tt::Update::k_xor: return with(Op::_xor);
    case tt::Update::k_add: return with(Op::add);
    case tt::Update::k_max: return with(Op::max);
    case tt::Update::k_min: return with(Op::min);
    case tt::Update::k_umax: return with(Op::umax);
    case tt::Update::k_umin: return with(Op::umin);
    case tt::Update::k_exch: return with(Op::xchg);
    case tt::Update::k_fadd: break;
  }
  return add_real(emit, address, value);
}

/// Calls `body` with the operands of each admitted lane in turn. It gives the bits that were there.
void for_each_lane(Program& program, Operation* op, Value mask,
                   function_ref<Value(const Values&)> body) {
  Emitter& emit = program.emit;
  const Value result = op->getResult(0);
  const Type type = emit.lowered(result.getType());
  const Buffer buffer = tt::is_tile(result) ? program.memory_for(result) : Buffer();
  const auto shape = tt::shape_of(result);
  emit.nest(shape, SmallVector<std::int64_t>(shape.size(), 1), [&](const Values& position) {
    Cursor lane(program, position, 1, {});
    const Values operands = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) { return lane.at(View::of(operand)); });
    const auto admitted = [&] { return Values{from_bits(emit, body(operands), type)}; };
    const auto skipped = [&] { return Values{emit.zero(type)}; };
    const Value old =
        (mask ? emit.branch(operands.back(), type, admitted, skipped) : admitted())[0];
    if (buffer.base) {
      emit.store(buffer.address(emit, position), old);
    } else {
      program.scalars[result] = old;
    }
  });
  if (buffer.base) program.buffers[result] = buffer;
}

}  // namespace

void emit_atomic(Program& program, tt::AtomicRMWOp op) {
  for_each_lane(program, op, op.getMask(), [&](const Values& lane) {
    return update(program.emit, op.getUpdate(), lane[0], lane[1]);
  });
}

void emit_atomic(Program& program, tt::AtomicCASOp op) {
  Emitter& emit = program.emit;
  for_each_lane(program, op, {}, [&](const Values& lane) {
    const Value expected = to_bits(emit, lane[1]);
    return compare_exchange(emit, lane[0], expected, to_bits(emit, lane[2]))[0];
  });
}

}  // namespace gems::compiler
