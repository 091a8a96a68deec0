#include "runtime/compiler/lowering/emitter.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>

#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler {

using namespace mlir;

/// A tensor may start at any byte, and the processor's loads and stores do not mind.
constexpr unsigned kAlignment = 1;

int width_of(Value value) {
  const auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? static_cast<int>(vector.getNumElements()) : 1;
}

Type Emitter::lowered(Type type) {
  const Type element = getElementTypeOrSelf(type);
  return isa<tt::PointerType>(element) ? pointer_type() : element;
}

Type Emitter::pointer_type() { return LLVM::LLVMPointerType::get(getContext()); }

Type Emitter::vector_of(Type element, int width) {
  return width == 1 ? element : VectorType::get(width, element);
}

Value Emitter::zero(Type element) {
  if (element.isIntOrFloat()) return constant(element, getZeroAttr(element));
  return LLVM::ZeroOp::create(*this, element);
}

Value Emitter::select(Value condition, Value yes, Value no) {
  const int width = std::max({width_of(condition), width_of(yes), width_of(no)});
  yes = widen(yes, width);
  no = widen(no, width);
  return Arithmetic::select(condition, yes, no);
}

Value Emitter::sum(Value a, Value b) {
  return getElementTypeOrSelf(a).isInteger() ? add(a, b) : op<arith::AddFOp>(a, b);
}

Value Emitter::multiply_add(Value a, Value b, Value c) {
  if (getElementTypeOrSelf(a).isInteger()) return add(op<arith::MulIOp>(a, b), c);
  return LLVM::FMulAddOp::create(*this, a, b, c);
}

Value Emitter::widen(Value value, int width) {
  if (width_of(value) == width) return value;
  const Type type = vector_of(value.getType(), width);
  if (auto known = value.getDefiningOp<arith::ConstantOp>()) {
    return constant(type, known.getValue());
  }
  const Value blank = LLVM::PoisonOp::create(*this, type);
  const Value first = LLVM::InsertElementOp::create(*this, blank, value, index(0));
  return shuffle(first, blank, width, [](int) { return 0; });
}

Value Emitter::count_from(Value first, int width) {
  if (width == 1) return first;
  const auto steps = llvm::map_to_vector(llvm::seq(width), [&](int lane) -> Attribute {
    return getIntegerAttr(first.getType(), lane);
  });
  const auto type = VectorType::get(width, first.getType());
  const Value firsts = widen(first, width);
  return add(firsts, arith::ConstantOp::create(*this, DenseElementsAttr::get(type, steps)));
}

Value Emitter::shuffle(Value a, Value b, int width, function_ref<int(int)> pick) {
  if (width > 1) {
    return LLVM::ShuffleVectorOp::create(*this, a, b, llvm::map_to_vector(llvm::seq(width), pick));
  }
  return width_of(a) == 1 ? a : LLVM::ExtractElementOp::create(*this, a, index(pick(0)));
}

Value Emitter::any(Value mask) {
  if (width_of(mask) == 1) return mask;
  return compare(Predicate::ne,
                 LLVM::BitcastOp::create(*this, getIntegerType(width_of(mask)), mask), 0);
}

Values Emitter::for_each_lane(const Values& vectors, TypeRange results,
                              function_ref<Values(const Values&)> body) {
  const int width = width_of(vectors.front());
  if (width == 1) return body(vectors);
  const Values blanks =
      llvm::map_to_vector(results, [&](Type type) { return widen(zero(lowered(type)), width); });
  return loop(index(0), index(width), 1, blanks, [&](Value lane, Values filled) {
    const Values scalars = body(llvm::map_to_vector(vectors, [&](Value vector) -> Value {
      return LLVM::ExtractElementOp::create(*this, vector, lane);
    }));
    for (auto [vector, scalar] : llvm::zip(filled, scalars)) {
      vector = LLVM::InsertElementOp::create(*this, vector, scalar, lane);
    }
    return filled;
  });
}

Value Emitter::offset(Value address, Type element, Value count) {
  const Type type = vector_of(pointer_type(), std::max(width_of(address), width_of(count)));
  const Type unit = getIntegerType(8 * bytes_of(element));
  return LLVM::GEPOp::create(*this, type, unit, address, ValueRange(count));
}

Value Emitter::offset(Value address, Type element, std::int64_t count) {
  return count == 0 ? address : offset(address, element, index(count));
}

Value Emitter::load(Value address, Type element, int width, Value mask, Value other) {
  if (element.isInteger(1)) {  // A byte each in memory.
    if (other) other = op<arith::ExtUIOp>(vector_of(getI8Type(), width_of(other)), other);
    return compare(Predicate::ne, load(address, getI8Type(), width, mask, other), 0);
  }
  const Type type = vector_of(element, width);
  const bool gathers = width_of(address) > 1;
  if (!mask && !gathers) return LLVM::LoadOp::create(*this, type, address, kAlignment);

  mask = widen(mask ? mask : integer(getI1Type(), 1), width);
  other = widen(other ? other : zero(element), width);
  if (gathers) return LLVM::masked_gather::create(*this, type, address, mask, other, kAlignment);
  if (width > 1) return LLVM::MaskedLoadOp::create(*this, type, address, mask, other, kAlignment);
  return branch(
      mask, type, [&] { return Values{load(address, element, 1)}; },
      [&] { return Values{other}; })[0];
}

void Emitter::store(Value address, Value value, Value mask) {
  const int width = width_of(value);
  if (getElementTypeOrSelf(value).isInteger(1)) {
    value = op<arith::ExtUIOp>(vector_of(getI8Type(), width), value);
  }
  if (width_of(address) > 1) {
    mask = widen(mask ? mask : integer(getI1Type(), 1), width);
    LLVM::masked_scatter::create(*this, value, address, mask, kAlignment);
  } else if (mask && width > 1) {
    LLVM::MaskedStoreOp::create(*this, value, address, widen(mask, width), kAlignment);
  } else {
    when(mask, [&] { LLVM::StoreOp::create(*this, value, address, kAlignment); });
  }
}

void Emitter::store_uncached(Value address, Value value, std::int64_t alignment) {
  LLVM::StoreOp::create(*this, value, address, alignment).setNontemporal(true);
}

void Emitter::prefetch(Value address, std::int64_t bytes, Cache cache) {
  for (std::int64_t line = 0; line < bytes; line += kCacheLine) {
    LLVM::Prefetch::create(*this, offset(address, getI8Type(), line), /*rw=*/0,
                           /*hint=*/cache == Cache::first_level ? 3 : 2, /*cache=*/1);
  }
}

Value Emitter::call(StringRef symbol, Type result, ValueRange arguments) {
  auto function = module_.lookupSymbol<LLVM::LLVMFuncOp>(symbol);
  if (!function) {
    auto at_end = OpBuilder::atBlockEnd(module_.getBody());
    const auto type = LLVM::LLVMFunctionType::get(result ? result : getType<LLVM::LLVMVoidType>(),
                                                  llvm::to_vector(arguments.getTypes()));
    function = LLVM::LLVMFuncOp::create(at_end, getLoc(), symbol, type);
  }
  return LLVM::CallOp::create(*this, function, arguments).getResult();
}

Values Emitter::loop(Value begin, Value end, std::int64_t step, const Values& initial,
                     LoopBody body) {
  const auto first = getConstantIntValue(begin);
  const auto limit = getConstantIntValue(end);
  if (begin == end || (first && limit && *limit <= *first)) return initial;
  if (first && limit && *limit <= *first + step) return body(begin, initial);
  const auto build = [&](OpBuilder&, Location, Value position, ValueRange carried) {
    const Values next = body(position, carried);
    scf::YieldOp::create(*this, next);
  };
  auto loop = scf::ForOp::create(*this, begin, end, integer(begin.getType(), step), initial, build);
  if (!llvm::equal(loop.getYieldedValues(), loop.getRegionIterArgs()) ||
      !isMemoryEffectFree(loop)) {
    return loop.getResults();
  }
  loop.erase();
  return initial;
}

void Emitter::loop(Value begin, Value end, std::int64_t step, function_ref<void(Value)> body) {
  loop(begin, end, step, {}, [&](Value position, const Values&) {
    body(position);
    return Values();
  });
}

void Emitter::nest(ArrayRef<std::int64_t> shape, ArrayRef<std::int64_t> steps,
                   function_ref<void(const Values&)> body) {
  nest(llvm::map_to_vector(shape, [&](std::int64_t size) { return index(size); }), steps, body);
}

void Emitter::nest(ArrayRef<Value> ends, ArrayRef<std::int64_t> steps,
                   function_ref<void(const Values&)> body) {
  if (ends.empty()) {
    body({});
    return;
  }
  nest(ends.drop_back(), steps.drop_back(), [&](Values position) {
    loop(index(0), ends.back(), steps.back(), [&](Value last) {
      position.push_back(last);
      body(position);
    });
  });
}

Values Emitter::loop_while(const Values& initial, function_ref<Value(const Values&)> condition,
                           function_ref<Values(const Values&)> body) {
  const auto before = [&](OpBuilder&, Location, ValueRange carried) {
    const Value go_on = condition(carried);
    scf::ConditionOp::create(*this, go_on, carried);
  };
  const auto after = [&](OpBuilder&, Location, ValueRange carried) {
    const Values next = body(carried);
    scf::YieldOp::create(*this, next);
  };
  return scf::WhileOp::create(*this, ValueRange(initial).getTypes(), initial, before, after)
      .getResults();
}

Values Emitter::branch(Value condition, TypeRange results, function_ref<Values()> then,
                       function_ref<Values()> otherwise) {
  auto choice = scf::IfOp::create(*this, results, condition, /*addThenBlock=*/false,
                                  /*addElseBlock=*/false);
  const auto fill = [&](Region& region, function_ref<Values()> body) {
    const InsertionGuard guard(*this);
    createBlock(&region);
    const Values yielded = body();
    scf::YieldOp::create(*this, yielded);
  };
  fill(choice.getThenRegion(), then);
  if (otherwise) fill(choice.getElseRegion(), otherwise);
  return choice.getResults();
}

void Emitter::when(Value condition, function_ref<void()> then, function_ref<void()> otherwise) {
  const auto giving_nothing = [](function_ref<void()> body) {
    return [body] {
      body();
      return Values();
    };
  };
  if (!condition) {
    then();
  } else if (otherwise) {
    branch(condition, {}, giving_nothing(then), giving_nothing(otherwise));
  } else {
    branch(condition, {}, giving_nothing(then), nullptr);
  }
}

}  // namespace gems::compiler
