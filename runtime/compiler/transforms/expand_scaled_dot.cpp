// Products in the microscaling formats of the Open Compute Project.

#include "runtime/compiler/transforms/expansions.h"

namespace gems::compiler {

using namespace mlir;
using Predicate = Arithmetic::Predicate;

namespace {

Value convert(TileBuilder& build, Value reals, Type element) {
  return tt::FpToFpOp::create(build, tt::shaped_like(reals.getType(), element), reals, nullptr);
}

/// A sign, two bits of exponent and one of mantissa, in the low bits of an i32.
Value decode_e2m1(TileBuilder& build, Value bits) {
  constexpr int kHalf = 126 << 23;
  const Value size = build.bit_and(bits, 7);
  const Value normal = build.add(build.shift_left(size, 22), kHalf);
  const Value body =
      build.select(build.compare(Predicate::ult, size, 2), build.mul(size, kHalf), normal);
  const Value sign = build.shift_left(build.bit_and(bits, 8), 28);
  return build.bitcast(build.bit_or(body, sign), build.getF32Type());
}

/// Each byte holds two elements that are neighbours in the last dimension, the first in its low
/// half.
Value unpack_e2m1(TileBuilder& build, Value bytes) {
  const Value bits = build.resize_unsigned(bytes, build.getI32Type());
  const Value low = decode_e2m1(build, bits);
  auto shape = llvm::to_vector(tt::shape_of(bytes));
  shape.back() *= 2;
  return build.reshape(build.join(low, decode_e2m1(build, build.shift_right(bits, 4))), shape);
}

/// A byte is an exponent alone, and 255 is NaN.
Value decode_scale(TileBuilder& build, Value scale) {
  if (!getElementTypeOrSelf(scale).isInteger()) return convert(build, scale, build.getF32Type());
  const Value exponent = build.resize_unsigned(scale, build.getI32Type());
  // The top bit of the mantissa makes 2^-127 of the least, and NaN of the greatest.
  const Value is_extreme = build.compare(Predicate::uge, build.add(exponent, -1), 254);
  const Value mantissa =
      build.shift_left(build.resize_unsigned(is_extreme, build.getI32Type()), 22);
  return build.bitcast(build.bit_or(build.shift_left(exponent, 23), mantissa), build.getF32Type());
}

/// A factor in f32, from one whose last dimension is the depth. Null if the types do not fit.
Value decode_factor(TileBuilder& build, Value factor, tt::Format format, bool packed_in_depth,
                    Value scale) {
  const bool is_packed = format == tt::Format::k_e2m1;
  if (is_packed != getElementTypeOrSelf(factor).isInteger()) return {};
  if (!is_packed) {
    factor = convert(build, factor, build.getF32Type());
  } else if (packed_in_depth) {
    factor = unpack_e2m1(build, factor);
  } else {
    factor = build.transpose(unpack_e2m1(build, build.transpose(factor)));
  }
  if (!scale) return factor;

  const auto shape = tt::shape_of(factor);
  auto runs = llvm::to_vector(tt::shape_of(scale));
  if (ArrayRef(runs).drop_back() != shape.drop_back() || runs.back() > shape.back()) return {};
  const std::int64_t run = shape.back() / runs.back();
  runs.push_back(1);
  const Value column = build.reshape(decode_scale(build, scale), runs);
  runs.back() = run;
  return build.op<arith::MulFOp>(factor, build.reshape(build.broadcast(column, runs), shape));
}

}  // namespace

Value expand(TileBuilder& build, tt::DotScaledOp op) {
  const auto refuse = [&] {
    op.emitOpError("has factors, formats and scales that do not fit each other");
    return Value();
  };
  if (tt::shape_of(op.getA()).size() < 2 || tt::shape_of(op.getB()).size() < 2) return refuse();
  const Value a =
      decode_factor(build, op.getA(), op.getAFormat(), op.getLhsKPack(), op.getAScale());
  const Value b = decode_factor(build, build.transpose(op.getB()), op.getBFormat(),
                                op.getRhsKPack(), op.getBScale());
  if (!a || !b) return refuse();
  const Value c = convert(build, op.getC(), build.getF32Type());
  auto dot = tt::DotOp::create(build, c.getType(), a, build.transpose(b), c);
  return failed(dot.verify()) ? Value() : convert(build, dot, op.getType().getElementType());
}

}  // namespace gems::compiler
