#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/IR/AttrTypeSubElements.h>

#include <cmath>

#include "runtime/compiler/arithmetic.h"
#include "runtime/compiler/dialect/tt.h"
#include "runtime/compiler/module_pass.h"
#include "runtime/compiler/passes.h"

namespace gems::compiler {

using namespace mlir;
using Predicate = Arithmetic::Predicate;

namespace {

bool holds_fp8(Value value) { return tt::is_fp8(getElementTypeOrSelf(value)); }

std::int64_t bits_of(const APFloat& value) {
  return static_cast<std::int64_t>(value.bitcastToAPInt().getZExtValue());
}

/// How a real type lays out its bits.
struct Layout {
  const llvm::fltSemantics& semantics;
  int width;
  int mantissa;
  int bias;
  std::int64_t largest;
  std::int64_t nan;

  explicit Layout(Type element)
      : semantics(cast<FloatType>(element).getFloatSemantics()),
        width(static_cast<int>(element.getIntOrFloatBitWidth())),
        mantissa(static_cast<int>(APFloat::semanticsPrecision(semantics)) - 1),
        bias(1 - APFloat::semanticsMinExponent(semantics)),
        largest(bits_of(APFloat::getLargest(semantics))),
        nan(bits_of(APFloat::getQNaN(semantics))) {}

  std::int64_t magnitudes() const { return INT64_MAX >> (64 - width); }
  bool has_infinity() const { return APFloat::semanticsHasInf(semantics); }
  /// Then NaN has the bits of -0.
  bool has_one_zero() const { return (nan & magnitudes()) == 0; }
};

class Converter : public Arithmetic {
 public:
  using Arithmetic::Arithmetic;

  Value convert(Value real, Type to, bool toward_zero = false) {
    const Type from = getElementTypeOrSelf(real);
    if (from == to) return real;
    if (tt::is_fp8(from)) return convert(decode(real), to, toward_zero);
    const bool cuts = toward_zero && !to.isF64() && (from.isF64() || !to.isF32());
    if (!tt::is_fp8(to) && !cuts && from.getIntOrFloatBitWidth() != to.getIntOrFloatBitWidth()) {
      return resize(real, to);
    }
    if (!from.isF64()) real = resize(real, getF32Type());
    return tt::is_fp8(to) || cuts ? encode(real, to, toward_zero) : resize(real, to);
  }

  /// `op` is an absolute value or a negation. By way of f32, it would lose an infinity.
  Value change_sign(Operation* op) {
    const Value real = op->getOperand(0);
    const Value bits = cast_bits(real, getI8Type());
    const Value changed = isa<math::AbsFOp>(op) ? bit_and(bits, INT8_MAX) : add(bits, INT8_MIN);
    return cast_bits(changed, getElementTypeOrSelf(real));
  }

 private:
  /// To f32, which is exact.
  Value decode(Value real) {
    const Layout from(getElementTypeOrSelf(real));
    const Type f32 = tt::shaped_like(real.getType(), getF32Type());
    const Value bits = resize_unsigned(cast_bits(real, getI8Type()), getI32Type());
    const Value size = bit_and(bits, from.magnitudes());
    const Value normal = add(shift_left(size, 23 - from.mantissa), (127 - from.bias) << 23);
    const Value unit = this->real(f32, std::ldexp(1.0, 1 - from.bias - from.mantissa));
    const Value subnormal = op<arith::MulFOp>(op<arith::SIToFPOp>(f32, size), unit);
    Value body = select(compare(Predicate::ult, size, 1 << from.mantissa),
                        bitcast(subnormal, getI32Type()), normal);
    const Value is_nan = from.has_one_zero() ? compare(Predicate::eq, bits, from.nan)
                                             : compare(Predicate::ugt, size, from.largest);
    body = select(is_nan, integer(bits.getType(), 0x7fc00000), body);
    if (from.has_infinity()) {
      body = select(compare(Predicate::eq, size, from.largest + 1),
                    integer(bits.getType(), 0x7f800000), body);
    }
    return bitcast(bit_or(body, shift_left(bit_and(bits, 0x80), 24)), getF32Type());
  }

  /// From f32 or f64. Neither way of rounding overflows here: toward zero nothing does, and to 8
  /// bits even infinity gives the largest number, as on the GPUs that have these types.
  Value encode(Value real, Type element, bool toward_zero) {
    const Layout from(getElementTypeOrSelf(real));
    const Layout to(element);
    const Value bits = bitcast(real, getIntegerType(from.width));
    const auto like = [&](std::int64_t value) { return integer(bits.getType(), value); };
    const Value size = bit_and(bits, from.magnitudes());
    const std::int64_t rebias = std::int64_t{from.bias - to.bias} << from.mantissa;
    const int dropped = from.mantissa - to.mantissa;

    const Value moved = add(size, -rebias);
    Value body = toward_zero ? shift_right(moved, dropped) : shift_right_rounding(moved, dropped);
    body = min(body, like(to.largest));
    if (rebias != 0) {
      const Value is_small = compare(Predicate::slt, moved, std::int64_t{1} << from.mantissa);
      const Value scale = this->real(real.getType(), std::ldexp(1.0, to.bias - 1 + to.mantissa));
      Value units = op<arith::MulFOp>(op<math::AbsFOp>(real), scale);
      if (!toward_zero) {
        const Value rounder = this->real(real.getType(), std::ldexp(1.0, from.mantissa));
        units = op<arith::SubFOp>(op<arith::AddFOp>(units, rounder), rounder);
      }
      body = select(is_small, op<arith::FPToSIOp>(bits.getType(), units), body);
    }
    if (to.width > 8) {
      body = select(compare(Predicate::eq, size, from.largest + 1), like(to.largest + 1), body);
    }
    Value sign = bit_and(shift_right(bits, from.width - to.width), to.magnitudes() + 1);
    if (to.has_one_zero()) sign = select(compare(Predicate::eq, body, 0), like(0), sign);
    body =
        select(compare(Predicate::ugt, size, from.largest + 1), like(to.nan), bit_or(body, sign));
    return cast_bits(resize(body, getIntegerType(to.width)), element);
  }

  Value cast_bits(Value value, Type element) {
    return tt::BitcastOp::create(*this, tt::shaped_like(value.getType(), element), value);
  }
};

/// Leaves `op` with no 8-bit real, unless it only moves such values about.
void widen(Operation* op) {
  Converter build(op->getLoc(), op);
  auto cast = dyn_cast<tt::FpToFpOp>(op);
  const bool reads = llvm::any_of(op->getOperands(), holds_fp8);
  const bool gives = llvm::any_of(op->getResults(), holds_fp8);
  if (cast || (isa<arith::ExtFOp, arith::TruncFOp>(op) && (reads || gives))) {
    const bool toward_zero = cast && cast.getRounding() == tt::Rounding::k_rtz;
    op->getResult(0).replaceAllUsesWith(
        build.convert(op->getOperand(0), getElementTypeOrSelf(op->getResult(0)), toward_zero));
    op->erase();
    return;
  }
  if (reads && isa<math::AbsFOp, arith::NegFOp>(op) &&
      Layout(getElementTypeOrSelf(op->getResult(0))).has_infinity()) {
    op->getResult(0).replaceAllUsesWith(build.change_sign(op));
    op->erase();
    return;
  }
  const bool computes = op->hasTrait<OpTrait::Elementwise>() &&
                        !isa<arith::SelectOp, arith::BitcastOp, tt::BitcastOp>(op);
  if (!computes && !isa<tt::DotOp>(op)) return;
  Value result = op->getResult(0);
  const Type type = getElementTypeOrSelf(result);
  for (OpOperand& operand : op->getOpOperands()) {
    if (!holds_fp8(operand.get())) continue;
    operand.set(build.convert(operand.get(), computes ? build.getF32Type() : type));
  }
  if (!gives) return;
  const auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
  result.setType(tt::shaped_like(result.getType(), build.getF32Type()));
  build.setInsertionPointAfter(op);
  const Value rounded = build.convert(result, type);
  for (OpOperand* use : uses) use->set(rounded);
}

LogicalResult keep_fp8_as_bits(ModuleOp module) {
  const Type byte = IntegerType::get(module.getContext(), 8);
  bool found = false;
  const auto result = module.walk([&](Operation* op) -> WalkResult {
    found = found || llvm::any_of(op->getResults(), holds_fp8);
    if (auto update = dyn_cast<tt::AtomicRMWOp>(op);
        update && holds_fp8(update) && update.getUpdate() == tt::Update::k_fadd) {
      return op->emitOpError("cannot add 8-bit reals");
    }
    widen(op);
    return WalkResult::advance();
  });
  if (result.wasInterrupted()) return failure();
  auto kernel = tt::kernel_in(module);
  kernel.getFunctionType().walk([&](Type type) { found = found || tt::is_fp8(type); });
  if (!found) return success();

  AttrTypeReplacer as_bits;
  as_bits.addReplacement([&](FloatType type) { return tt::is_fp8(type) ? byte : Type(type); });
  as_bits.addReplacement([&](FloatAttr real) -> Attribute {
    if (!tt::is_fp8(real.getType())) return real;
    return IntegerAttr::get(byte, real.getValue().bitcastToAPInt());
  });
  as_bits.addReplacement([&](DenseFPElementsAttr reals) -> Attribute {
    return tt::is_fp8(reals.getElementType()) ? reals.bitcast(byte) : DenseElementsAttr(reals);
  });
  as_bits.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                       /*replaceTypes=*/true);
  return success();
}

}  // namespace

std::unique_ptr<Pass> expand_fp8() { return ModulePass::create("expand-fp8", keep_fp8_as_bits); }

}  // namespace gems::compiler
