// The coefficients are minimax fits of the relative error on the stated ranges, lowest power first.

#include "runtime/compiler/lowering/inline_math.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/IR/TypeUtilities.h>

#include <array>
#include <limits>
#include <numbers>

#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler {

using namespace mlir;
using RealPredicate = arith::CmpFPredicate;

namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// The high part has so few bits that its product with any exponent is exact.
constexpr double kLn2High = 355.0 / 512;
constexpr double kLn2Low = std::numbers::ln2 - kLn2High;
// Adding this rounds to an integer.
constexpr double kRounder = 0x1.8p23;
// This leaves the integer in the low bits, with the bias of two exponents.
constexpr double kBiasingRounder = kRounder + 2 * 127;
constexpr int kAvx512Lanes = 16;

class Functions {
 public:
  Functions(Emitter& emit, Instructions has, Type type) : emit_(emit), has_(has), type_(type) {}

  Value exp(Value x) {
    if (has_.exp2) return exp_from_exp2(x);
    const Value vanishes = is(x, RealPredicate::OLT, -104);
    x = zero_if(vanishes, at_most(x, 89));
    const Value biased = fma(x, number(std::numbers::log2e), number(kBiasingRounder));
    const Value n = add(biased, number(-kBiasingRounder));
    const Value r = fma(n, number(-kLn2Low), fma(n, number(-kLn2High), x));
    return zero_if(vanishes, scale(exp_near_zero(r), n, biased));
  }

  Value exp2(Value x) {
    const Value vanishes = is(x, RealPredicate::OLT, -150);
    x = zero_if(vanishes, at_most(x, 129));
    const Value biased = add(x, number(kBiasingRounder));
    const Value n = add(biased, number(-kBiasingRounder));
    const Value r = mul(sub(x, n), number(std::numbers::ln2));
    return zero_if(vanishes, scale(exp_near_zero(r), n, biased));
  }

  Value log(Value x) {
    // x = 2^n * (1 + f), with 1 + f between the square roots of 1/2 and of 2.
    const Value tiny = is(x, RealPredicate::OLT, 0x1p-126);
    const Value bits = to_bits(emit_.select(tiny, mul(x, number(0x1p23)), x));
    const Value exponent = emit_.bit_and(emit_.add(bits, -0x3f3504f3), -0x800000);
    const Value f = add(from_bits(emit_.sub(bits, exponent)), number(-1));
    const Value whole = emit_.op<arith::SIToFPOp>(type_, exponent);
    const Value n = fma(whole, number(0x1p-23), emit_.select(tiny, number(-23), number(0)));

    const Value series =
        polynomial(f, {-0.499999881, 0.333333254, -0.250015825, 0.200019747, -0.166090816,
                       0.141818136, -0.132429853, 0.129044935, -0.0762185603});
    const Value small = fma(mul(f, f), series, mul(n, number(kLn2Low)));
    Value result = fma(n, number(kLn2High), add(f, small));
    result = emit_.select(is(x, RealPredicate::OEQ, kInfinity), x, result);
    result = emit_.select(is(x, RealPredicate::OEQ, 0), number(-kInfinity), result);
    return emit_.select(is(x, RealPredicate::ULT, 0), number(std::nan("")), result);
  }

  Value tanh(Value x) {
    const Value size = emit_.op<math::AbsFOp>(x);
    const Value square = mul(x, x);
    const Value series =
        polynomial(square, {-0.333332807, 0.133314416, -0.0537397154, 0.020639088, -0.00570498733});
    const Value near = fma(mul(size, square), series, size);
    const Value far = sub(number(1), div(number(2), add(exp(add(size, size)), number(1))));
    const Value result = emit_.select(is(size, RealPredicate::OLT, 0.625), near, far);
    return emit_.op<math::CopySignOp>(result, x);
  }

  Value erf(Value x) {
    const Value size = emit_.op<math::AbsFOp>(x);
    const Value square = mul(x, x);
    const Value above = quintic(square, {1.12837911, 0.190405294, 0.0527485423, 0.00376556511,
                                         0.000284881302, 2.05009428e-06});
    const Value below =
        quintic(square, {1, 0.502075016, 0.1141086, 0.0149691096, 0.00116252247, 3.80916936e-05});
    const Value ratio = at_most(div(mul(size, above), below), 1);
    // From here on, erf rounds to 1.
    const Value result = emit_.select(is(size, RealPredicate::OGE, 3.92), number(1), ratio);
    return emit_.op<math::CopySignOp>(result, x);
  }

  /// The sine of `x` plus so many quarter turns. It needs fused multiply-adds.
  Value sine(Value x, int quarters, function_ref<Value()> from_library) {
    constexpr std::array kHalfPi{0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50};
    // |x| = n * pi/2 + r + rest, where `rest` is what rounding takes from r.
    const Value size = emit_.op<math::AbsFOp>(x);
    const Value shifted = fma(size, number(2 / std::numbers::pi), number(kRounder));
    const Value n = add(shifted, number(-kRounder));
    const Value exact = fma(n, number(-kHalfPi[0]), size);
    const Value step = mul(n, number(-kHalfPi[1]));
    const Value r = add(exact, step);
    const Value lost = add(add(sub(exact, r), step), fma(n, number(-kHalfPi[1]), negate(step)));
    const Value rest = fma(n, number(-kHalfPi[2]), lost);

    const Value square = mul(r, r);
    const Value half = mul(r, number(-0.5));
    const Value leading = fma(half, r, number(1));
    const Value odd = polynomial(square, {-0.166666538, 0.00833210442, -0.000195074681});
    const Value even = polynomial(square, {0.0416666456, -0.00138872943, 2.44294224e-05});
    const Value sin = add(r, fma(mul(r, square), odd, mul(rest, leading)));
    const Value small = fma(negate(r), rest, fma(half, r, sub(number(1), leading)));
    const Value cos = add(leading, fma(mul(square, square), even, small));

    const Value quadrant = emit_.add(to_bits(shifted), quarters);
    const Value is_odd = emit_.compare(Emitter::Predicate::ne, emit_.bit_and(quadrant, 1), 0);
    Value sign = emit_.shift_left(quadrant, 30);
    if (quarters == 0) sign = emit_.op<arith::XOrIOp>(sign, to_bits(x));
    const Value near = from_bits(emit_.op<arith::XOrIOp>(to_bits(emit_.select(is_odd, cos, sin)),
                                                         emit_.bit_and(sign, INT32_MIN)));
    const Value is_far = is(size, RealPredicate::OGT, 0x1p15);
    return emit_.branch(
        emit_.any(is_far), type_,
        [&] { return Values{emit_.select(is_far, from_library(), near)}; },
        [&] { return Values{near}; })[0];
  }

  /// One instruction of AVX-512 orders zeros, which otherwise takes several. It would not do for
  /// the extremes that pass over NaN, since it does so only for a quiet one.
  Value extreme(Value a, Value b, bool greatest) {
    constexpr int kSignOfTheChosen = 4;
    const Value choice = emit_.integer(emit_.getI32Type(), kSignOfTheChosen + (greatest ? 1 : 0));
    const Value number = avx512("llvm.x86.avx512.mask.range.ps.512", a, b, {choice});
    return emit_.select(emit_.compare(RealPredicate::UNO, a, b), add(a, b), number);
  }

 private:
  /// Calls an intrinsic on each of the one or two registers that the operands take, in the current
  /// way of rounding.
  Value avx512(StringRef name, Value a, Value b, const Values& immediates = {}) {
    constexpr int kCurrentRounding = 4;
    const int width = width_of(a);
    const auto call_from = [&](int first) {
      Values operands = llvm::map_to_vector(Values{a, b}, [&](Value value) {
        if (width == 1) return emit_.widen(value, kAvx512Lanes);
        return emit_.shuffle(value, value, kAvx512Lanes, [&](int i) { return first + i % width; });
      });
      operands.append(immediates);
      operands.append({operands[0], emit_.integer(emit_.getI16Type(), -1),
                       emit_.integer(emit_.getI32Type(), kCurrentRounding)});
      return LLVM::CallIntrinsicOp::create(emit_, operands[0].getType(), emit_.getStringAttr(name),
                                           operands)
          .getResult(0);
    };
    const Value low = call_from(0);
    const Value high = width > kAvx512Lanes ? call_from(kAvx512Lanes) : low;
    return emit_.shuffle(low, high, width, [](int i) { return i; });
  }

  /// 2^t, for t = x * log2(e), times a factor that makes up for the rounding of t.
  Value exp_from_exp2(Value x) {
    constexpr double kHigh = std::numbers::ln2_v<float>;
    const Value t = mul(x, number(std::numbers::log2e));
    const Value lost = fma(t, number(kHigh - std::numbers::ln2), fma(t, number(-kHigh), x));
    // Where the result is 0 or infinite, what is lost may be huge or NaN.
    const Value factor = emit_.op<arith::MaxNumFOp>(add(lost, number(1)), number(0.5));
    return mul(emit_.op<math::Exp2Op>(t), factor);
  }

  /// For |r| up to ln(2) / 2.
  Value exp_near_zero(Value r) {
    return quintic(r, {1, 0.999999702, 0.499991477, 0.166676372, 0.0418980978, 0.00829028338});
  }

  /// `x * 2^n` for a whole number `n`, with gradual underflow. `biased` is `n + kBiasingRounder`.
  Value scale(Value x, Value n, Value biased) {
    if (has_.avx512) return avx512("llvm.x86.avx512.mask.scalef.ps.512", x, n);
    // In two steps, since 2^n itself may be out of range.
    const Value both = to_bits(biased);
    const Value half = emit_.shift_right(both, 1);
    const auto power = [&](Value exponent) { return from_bits(emit_.shift_left(exponent, 23)); };
    return mul(mul(x, power(half)), power(emit_.sub(both, half)));
  }

  Value polynomial(Value x, ArrayRef<double> coefficients) {
    Value sum = number(coefficients.back());
    for (const double c : llvm::reverse(coefficients.drop_back())) sum = fma(sum, x, number(c));
    return sum;
  }

  /// By pairs of terms: the chain is shorter, and for a large `x` the high ones are rounded less
  /// often.
  Value quintic(Value x, const std::array<double, 6>& c) {
    const Value square = mul(x, x);
    const auto pair = [&](int low) { return polynomial(x, {c[low], c[low + 1]}); };
    const Value high = pair(4);
    const Value upper = fma(high, square, pair(2));
    return fma(upper, square, pair(0));
  }

  /// Arithmetic that underflows to 0 takes Intel's processors some hundred cycles, and masks of
  /// -inf would have whole rows do it.
  Value zero_if(Value condition, Value x) { return emit_.select(condition, number(0), x); }

  /// It lets NaN through, and is one instruction.
  Value at_most(Value x, double limit) {
    return emit_.select(is(x, RealPredicate::OGT, limit), number(limit), x);
  }

  Value number(double value) { return emit_.real(type_, value); }
  Value is(Value x, RealPredicate how, double y) {
    return emit_.op<arith::CmpFOp>(how, x, number(y));
  }
  Value add(Value a, Value b) { return emit_.op<arith::AddFOp>(a, b); }
  Value sub(Value a, Value b) { return emit_.op<arith::SubFOp>(a, b); }
  Value mul(Value a, Value b) { return emit_.op<arith::MulFOp>(a, b); }
  Value negate(Value x) { return emit_.op<arith::NegFOp>(x); }
  Value div(Value a, Value b) { return emit_.op<arith::DivFOp>(a, b); }
  Value fma(Value a, Value b, Value c) { return emit_.multiply_add(a, b, c); }
  Value to_bits(Value x) { return emit_.bitcast(x, emit_.getI32Type()); }
  Value from_bits(Value bits) { return emit_.bitcast(bits, emit_.getF32Type()); }

  Emitter& emit_;
  Instructions has_;
  Type type_;
};

}  // namespace

StringRef function_name(Operation* op) {
  if (auto named = dyn_cast<tt::ExternOp>(op)) return named.getSymbol();
  if (isa<arith::RemFOp>(op)) return "fmod";
  return isa<math::PowFOp>(op) ? "pow" : op->getName().stripDialect();
}

bool is_extreme(Operation* op) { return isa<arith::MaximumFOp, arith::MinimumFOp>(op); }

Value inline_math(Emitter& emit, Instructions has, Operation* op,
                  function_ref<Value()> from_library) {
  const Value x = op->getOperand(0);
  if (!getElementTypeOrSelf(x).isF32()) return {};
  Functions functions(emit, has, x.getType());
  if (isa<math::ExpOp>(op)) return functions.exp(x);
  if (isa<math::Exp2Op>(op) && !has.exp2) return functions.exp2(x);
  if (isa<math::LogOp>(op)) return functions.log(x);
  if (isa<math::TanhOp>(op)) return functions.tanh(x);
  if (isa<math::ErfOp>(op)) return functions.erf(x);
  if (isa<math::SinOp, math::CosOp>(op) && has.fma) {
    return functions.sine(x, isa<math::CosOp>(op) ? 1 : 0, from_library);
  }
  if (is_extreme(op) && has.avx512) {
    return functions.extreme(x, op->getOperand(1), isa<arith::MaximumFOp>(op));
  }
  return {};
}

}  // namespace gems::compiler
