#include "runtime/compiler/cpu/cursor.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>
#include <mlir/IR/Matchers.h>

#include "runtime/compiler/lowering/apply.h"

namespace gems::compiler {

using namespace mlir;

namespace {

/// NEON has no masks, so a masked access takes a branch for each lane. Where it is worth asking
/// first whether all are admitted, this is that condition; else null.
Value admits_all(const Program& program, Value mask) {
  if (!mask || width_of(mask) < 4 || program.machine.is_x86()) return {};
  Emitter& emit = program.emit;
  const Value bits = LLVM::BitcastOp::create(emit, emit.getIntegerType(width_of(mask)), mask);
  return emit.compare(Emitter::Predicate::eq, bits, -1);
}

}  // namespace

SmallVector<View> conjuncts_of(const Program& program, const View& mask) {
  const auto joins = [&](const View& view) {
    Operation* op = view.value.getDefiningOp();
    return !program.holds(view.value) && op && (is_view(op) || isa<arith::AndIOp>(op));
  };
  SmallVector<View> parts;
  program.walk(
      mask,
      [&](const View& view) {
        if (!joins(view)) parts.push_back(view);
      },
      [&](const View& view) { return !joins(view); });
  return parts;
}

Cursor::Cursor(Program& program, Values position, int width, const Context& context)
    : program_(program), position_(std::move(position)), width_(width), context_(context) {}

Value Cursor::known(const View& view) const {
  if (const auto found = values_.find(view); found != values_.end()) return found->second;
  return context_.outer ? context_.outer->known(view) : Value();
}

Value Cursor::at(const View& view) {
  if (const Value value = known(view)) return value;
  const Value value = evaluate(view);
  values_.emplace(view, value);
  return value;
}

Cursor& Cursor::first_lane() {
  if (width_ == 1) return *this;
  if (!first_lane_) first_lane_ = std::make_unique<Cursor>(program_, position_, 1, context_);
  return *first_lane_;
}

Value Cursor::first(const View& view) { return first_lane().at(view); }

Value Cursor::mask(const View& view) {
  if (const Value whole = known(view); whole && matchPattern(whole, m_Zero())) return whole;
  Emitter& emit = program_.emit;
  Value all;
  for (const View& part : conjuncts_of(program_, view)) {
    const Value condition = at(part);
    if (matchPattern(condition, m_One())) continue;
    if (all) {
      const int width = std::max(width_of(all), width_of(condition));
      all = emit.widen(all, width);
      all = emit.bit_and(all, emit.widen(condition, width));
    } else {
      all = condition;
    }
  }
  return all;
}

void Cursor::assume(const View& condition, bool holds) {
  values_[condition] = program_.emit.integer(program_.emit.getI1Type(), holds ? 1 : 0);
}

void Cursor::assume_in_run(const View& division, Value first) {
  in_run_ = true;
  first_lane().values_[division] = first;
  const bool counts = lanes_of(division) == Lanes::affine;
  values_[division] = counts ? program_.emit.count_from(first, width_) : first;
}

Lanes Cursor::lanes_of(const View& view) {
  return width_ == 1 ? Lanes::uniform : program_.lanes.along(view, context_.axis, in_run_);
}

Value Cursor::evaluate(const View& view) {
  if (const Value scalar = program_.scalars.lookup(view.value)) return scalar;
  if (context_.staged) {
    if (const auto copy = context_.staged->find(view); copy != context_.staged->end()) {
      return read(copy->second, llvm::to_vector(llvm::seq<std::int8_t>(position_.size())));
    }
  }
  if (const auto kept = program_.buffers.find(view.value); kept != program_.buffers.end()) {
    return read(kept->second, view.loops);
  }

  Emitter& emit = program_.emit;
  Operation* op = view.value.getDefiningOp();
  if (is_view(op)) return at(view.operand(op->getOperand(0)));
  if (auto load_op = dyn_cast<tt::LoadOp>(op)) return load(view, load_op);
  if (auto select = dyn_cast<arith::SelectOp>(op)) return choose(view, select);
  if (auto range = dyn_cast<tt::MakeRangeOp>(op)) {
    const std::int8_t loop = view.loops[0];
    const Value index = loop == View::kFixed ? emit.index(0) : position_[loop];
    const Value first = emit.add(emit.resize(index, emit.getI32Type()), range.getStart());
    return emit.count_from(first, loop == context_.axis ? width_ : 1);
  }
  return apply(emit, cast<OpResult>(view.value),
               llvm::map_to_vector(op->getOperands(),
                                   [&](Value operand) { return at(view.operand(operand)); }));
}

// The condition is often a load's mask, and then only one side is needed in most of the row.
Value Cursor::choose(const View& view, arith::SelectOp op) {
  const Value condition = mask(view.operand(op.getCondition()));
  if (condition && matchPattern(condition, m_Zero())) return at(view.operand(op.getFalseValue()));
  const Value yes = at(view.operand(op.getTrueValue()));
  if (!condition) return yes;
  return program_.emit.select(condition, yes, at(view.operand(op.getFalseValue())));
}

Value Cursor::address(const View& pointers) {
  if (!context_.origins || !context_.origins->contains(pointers)) return first(pointers);
  Emitter& emit = program_.emit;
  return emit.offset(context_.origins->at(pointers),
                     emit.lowered(tt::pointee_of(pointers.value.getType())),
                     position_[context_.axis]);
}

Value Cursor::read(const Buffer& buffer, ArrayRef<std::int8_t> loops) {
  Emitter& emit = program_.emit;
  int width = 1;
  Values index;
  for (auto [loop, stride] : llvm::zip(loops, buffer.strides)) {
    index.push_back(loop == View::kFixed ? Value() : position_[loop]);
    if (loop != context_.axis) continue;
    width = width_;
    if (stride != 1) index.back() = emit.count_from(index.back(), width_);
  }
  return emit.load(buffer.address(emit, index), buffer.element, width);
}

// Before AVX-512, a mask on narrow elements takes a branch for each lane. Yet a vector that lies in
// one page can be read whole, if any of it can. Not so on AArch64, where memory may be tagged.
Value Cursor::load_contiguous(Value start, Type element, Value mask, Value other) {
  constexpr std::int64_t kPage = 4096;
  Emitter& emit = program_.emit;
  const auto masked = [&] { return Values{emit.load(start, element, width_, mask, other)}; };
  if (const Value is_full = admits_all(program_, mask)) {
    const auto full = [&] { return Values{emit.load(start, element, width_)}; };
    return emit.branch(is_full, Emitter::vector_of(element, width_), full, masked)[0];
  }
  const Machine& machine = program_.machine;
  if (!mask || width_ < 4 || bytes_of(element) >= 4 || !machine.is_x86() || machine.has_avx512()) {
    return masked()[0];
  }
  const Value in_page =
      emit.bit_and(LLVM::PtrToIntOp::create(emit, emit.getI64Type(), start), kPage - 1);
  const Value fits =
      emit.compare(Emitter::Predicate::sle, in_page, kPage - width_ * bytes_of(element));
  const auto whole = [&] {
    return Values{emit.select(mask, emit.load(start, element, width_), other)};
  };
  return emit.branch(emit.bit_and(fits, emit.any(mask)), Emitter::vector_of(element, width_), whole,
                     masked)[0];
}

Value Cursor::step_of(const View& view) {
  Emitter& emit = program_.emit;
  const Lanes lanes = lanes_of(view);
  if (lanes != Lanes::varying) return emit.index(lanes == Lanes::affine ? 1 : 0);
  if (program_.holds(view.value)) return {};
  Operation* op = view.value.getDefiningOp();
  const auto operand = [&](int index) { return view.operand(op->getOperand(index)); };
  if (is_view(op) || isa<arith::ExtSIOp>(op)) return step_of(operand(0));
  if (!isa<tt::AddPtrOp, arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) ||
      bytes_of(emit.lowered(op->getOperand(1).getType())) < 4) {
    return {};
  }
  const std::array steps{step_of(operand(0)), step_of(operand(1))};
  if (!steps[0] || !steps[1]) return {};
  if (isa<arith::SubIOp>(op)) return emit.sub(steps[0], steps[1]);
  if (!isa<arith::MulIOp>(op)) return emit.add(steps[0], steps[1]);
  const int factor = lanes_of(operand(0)) == Lanes::uniform ? 0 : 1;
  if (lanes_of(operand(factor)) != Lanes::uniform) return {};
  return emit.op<arith::MulIOp>(steps.at(1 - factor),
                                emit.resize(first(operand(factor)), emit.getI64Type()));
}

Value Cursor::load_spaced(const View& pointers, Type element, Value mask, Value other) {
  Emitter& emit = program_.emit;
  const Value step = element.isInteger(1) ? Value() : step_of(pointers);
  if (!step) return {};
  // The second vector ends with the last lane, so nothing beyond that is read.
  const auto every_other = [&] {
    const auto half = [&](int which) {
      const Value start = emit.offset(first(pointers), element, std::int64_t{which} * (width_ - 1));
      if (!mask) return emit.load(start, element, width_);
      const Value never = emit.widen(emit.zero(emit.getI1Type()), width_);
      return emit.load(start, element, width_,
                       emit.shuffle(emit.widen(mask, width_), never, width_, [&](int i) {
                         return i % 2 == which ? (which * width_ + i) / 2 : width_;
                       }));
    };
    const Value low = half(0);
    const Value both =
        emit.shuffle(low, half(1), width_, [&](int i) { return 2 * i + 2 * i / width_; });
    return Values{mask ? emit.select(mask, both, other) : both};
  };
  const auto one_by_one = [&] {
    Value lanes = emit.widen(emit.zero(element), width_);
    Value next = first(pointers);
    for (int lane = 0; lane < width_; ++lane, next = emit.offset(next, element, step)) {
      lanes =
          LLVM::InsertElementOp::create(emit, lanes, emit.load(next, element, 1), emit.index(lane));
    }
    return Values{lanes};
  };
  if (const auto known = getConstantIntValue(step); known == 2) return every_other()[0];
  if (mask) return {};
  first(pointers);  // Both arms need it.
  return emit.branch(emit.compare(Emitter::Predicate::eq, step, 2),
                     Emitter::vector_of(element, width_), every_other, one_by_one)[0];
}

Value Cursor::load(const View& view, tt::LoadOp op) {
  Emitter& emit = program_.emit;
  const Type element = emit.lowered(op.getType());
  const Value admitted = op.getMask() ? mask(view.operand(op.getMask())) : Value();
  Value other;
  if (admitted) other = op.getOther() ? at(view.operand(op.getOther())) : emit.zero(element);
  if (admitted && matchPattern(admitted, m_Zero())) return other;

  // LLVM must not merge or hoist a volatile load either; a fence holds for masked ones too.
  if (op.getIsVolatile()) {
    LLVM::FenceOp::create(emit, LLVM::AtomicOrdering::seq_cst, "singlethread");
  }
  const View pointer = view.operand(op.getPointer());
  switch (lanes_of(pointer)) {
    case Lanes::affine: return load_contiguous(address(pointer), element, admitted, other);
    case Lanes::varying:
      if (const Value spaced = load_spaced(pointer, element, admitted, other)) return spaced;
      return emit.load(lanes(pointer), element, width_, admitted, other);
    case Lanes::uniform: break;
  }
  const Value only = first(pointer);
  if (!admitted) return emit.load(only, element, 1);
  return emit.select(admitted, emit.load(only, element, 1, emit.any(admitted)), other);
}

void Cursor::store(tt::StoreOp op) {
  const Value admitted = op.getMask() ? mask(View::of(op.getMask())) : Value();
  if (admitted && matchPattern(admitted, m_Zero())) return;
  const View pointer = View::of(op.getPointer());
  const Value target = lanes_of(pointer) == Lanes::affine ? address(pointer) : lanes(pointer);
  const Value value = lanes(View::of(op.getValue()));
  Emitter& emit = program_.emit;
  const auto cached = [&] { emit.store(target, value, admitted); };
  if (const Value is_full = width_of(target) == 1 ? admits_all(program_, admitted) : Value()) {
    emit.when(is_full, [&] { emit.store(target, value); }, cached);
  } else if (admitted || !bypasses_) {
    cached();
  } else {
    const std::int64_t alignment =
        program_.machine.aligned_for(width_ * bytes_of(getElementTypeOrSelf(value)));
    emit.when(bypasses_, [&] { emit.store_uncached(target, value, alignment); }, cached);
  }
}

}  // namespace gems::compiler
