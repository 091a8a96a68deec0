#include "runtime/compiler/arithmetic.h"

#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler {

using namespace mlir;

namespace {

bool grows(Value value, Type element) {
  return element.getIntOrFloatBitWidth() > getElementTypeOrSelf(value).getIntOrFloatBitWidth();
}

}  // namespace

std::int64_t bytes_of(Type element) {
  return element.isIntOrFloat() ? (element.getIntOrFloatBitWidth() + 7) / 8 : 8;
}

std::int64_t bytes_in(Value tile) {
  return tt::lanes_in(tile) * bytes_of(getElementTypeOrSelf(tile));
}

Value Arithmetic::constant(Type type, TypedAttr element) {
  if (const auto shaped = dyn_cast<ShapedType>(type)) {
    return arith::ConstantOp::create(*this, DenseElementsAttr::get(shaped, element));
  }
  return arith::ConstantOp::create(*this, element);
}

Value Arithmetic::integer(Type type, std::int64_t value) {
  const Type element = getElementTypeOrSelf(type);
  const APInt bits = APInt(64, value, /*isSigned=*/true).trunc(element.getIntOrFloatBitWidth());
  return constant(type, getIntegerAttr(element, bits));
}

Value Arithmetic::real(Type type, double value) {
  return constant(type, getFloatAttr(getElementTypeOrSelf(type), value));
}

Value Arithmetic::shift_right_rounding(Value a, int b) {
  const Value odd = bit_and(shift_right(a, b), 1);
  return shift_right(add(add(a, (std::int64_t{1} << (b - 1)) - 1), odd), b);
}

Type Arithmetic::widened(Type element) {
  if (bytes_of(element) >= 4) return element;
  return element.isInteger() ? Type(getI32Type()) : getF32Type();
}

Value Arithmetic::resize(Value value, Type element) {
  const Type type = tt::shaped_like(value.getType(), element);
  if (type == value.getType()) return value;
  const bool extends = grows(value, element);
  if (element.isInteger()) {
    return extends ? op<arith::ExtSIOp>(type, value) : op<arith::TruncIOp>(type, value);
  }
  return extends ? op<arith::ExtFOp>(type, value) : op<arith::TruncFOp>(type, value);
}

Value Arithmetic::resize_unsigned(Value value, Type element) {
  if (!grows(value, element)) return resize(value, element);
  return op<arith::ExtUIOp>(tt::shaped_like(value.getType(), element), value);
}

Value Arithmetic::bitcast(Value value, Type element) {
  return op<arith::BitcastOp>(tt::shaped_like(value.getType(), element), value);
}

}  // namespace gems::compiler
