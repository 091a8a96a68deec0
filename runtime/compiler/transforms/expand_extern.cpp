// The functions that `tt.extern_elementwise` can name.

#include <mlir/Dialect/Math/IR/Math.h>

#include <array>

#include "runtime/compiler/transforms/expansions.h"

namespace gems::compiler {

using namespace mlir;

namespace {

struct Function {
  StringLiteral name;
  /// The operands, a colon and the result: `r` is a real and `n` an integer, each of one type
  /// throughout, and `i` is an i32.
  StringLiteral signature = "r:r";
  /// The operation that computes it. If empty, that is `math.NAME`; if "-", there is none.
  StringLiteral operation = "";
};

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"acos"}, {"acosh"}, {"asin"}, {"asinh"}, {"atan"}, {"atanh"}, {"cbrt"}, {"ceil"}, {"cos"},
    {"cosh"}, {"erf"}, {"erfc"}, {"exp"}, {"exp2"}, {"expm1"}, {"floor"}, {"log"}, {"log10"},
    {"log1p"}, {"log2"}, {"round"}, {"rsqrt"}, {"sin"}, {"sinh"}, {"sqrt"}, {"tan"}, {"tanh"},
    {"trunc"},
    {"atan2", "rr:r"}, {"copysign", "rr:r"}, {"fma", "rrr:r"},
    {"rint", "r:r", "math.roundeven"}, {"fmod", "rr:r", "arith.remf"},
    {"pow", "rr:r", "math.powf"}, {"pow", "ri:r"},
    {"popc", "n:i", "math.ctpop"}, {"clz", "n:i", "math.ctlz"}, {"brev", "n:n", "-"},
    {"cospi", "r:r", "-"}, {"sinpi", "r:r", "-"}, {"exp10", "r:r", "-"}, {"lgamma", "r:r", "-"},
    {"tgamma", "r:r", "-"}, {"j0", "r:r", "-"}, {"j1", "r:r", "-"}, {"y0", "r:r", "-"},
    {"y1", "r:r", "-"}, {"hypot", "rr:r", "-"}, {"nextafter", "rr:r", "-"},
    {"remainder", "rr:r", "-"}, {"ilogb", "r:i", "-"}, {"ldexp", "ri:r", "-"}});
// clang-format on

bool fits(tt::ExternOp op, StringRef signature) {
  if (op.getNumOperands() + 2 != signature.size()) return false;
  const Type first = getElementTypeOrSelf(op.getOperand(0));
  const auto is = [&](Value value, char letter) {
    const Type type = getElementTypeOrSelf(value);
    if (tt::shape_of(value) != tt::shape_of(op)) return false;
    if (letter == 'i') return type.isInteger(32);
    return type == first && (letter == 'r' ? isa<FloatType>(type) : type.isInteger());
  };
  return is(op, signature.back()) && llvm::all_of(llvm::seq(op.getNumOperands()), [&](unsigned i) {
           return is(op.getOperand(i), signature[i]);
         });
}

/// Exchanges neighbouring bits, then pairs, and so on.
Value reverse_bits(Arithmetic& build, Value bits) {
  const auto width = static_cast<int>(getElementTypeOrSelf(bits).getIntOrFloatBitWidth());
  for (int run = 1; run < width; run *= 2) {
    const auto lower = static_cast<std::int64_t>(UINT64_MAX / ((std::uint64_t{1} << run) + 1));
    const Value raised = build.shift_left(build.bit_and(bits, lower), run);
    bits = build.bit_or(raised, build.bit_and(build.shift_right(bits, run), lower));
  }
  return bits;
}

/// sinpi or cospi. Libraries fail on large arguments, whose whole turns can be taken off exactly,
/// and differ in the signs of their zeros.
Value by_half_turns(Arithmetic& build, StringRef name, Value x) {
  const auto number = [&](double value) { return build.real(x.getType(), value); };
  const Value turns = build.op<math::RoundEvenOp>(build.op<arith::MulFOp>(x, number(0.5)));
  const Value rest = build.op<arith::SubFOp>(x, build.op<arith::AddFOp>(turns, turns));
  const Value result = tt::ExternOp::create(build, x.getType(), rest, name);
  const Value zero = name == "sinpi" ? build.op<math::CopySignOp>(number(0), x) : number(0);
  return build.select(build.compare(arith::CmpFPredicate::OEQ, result, zero), zero, result);
}

/// An odd exponent can become even as a real, so the sign comes from the integer.
Value whole_power(Arithmetic& build, Value x, Value n) {
  const Type element = getElementTypeOrSelf(x);
  const Value base = build.resize(x, build.widened(element));
  const Value power = build.op<math::PowFOp>(base, build.op<arith::SIToFPOp>(base.getType(), n));
  const Value is_odd = build.compare(Arithmetic::Predicate::ne, build.bit_and(n, 1), 0);
  return build.resize(build.select(is_odd, build.op<math::CopySignOp>(power, base), power),
                      element);
}

Value call(Arithmetic& build, const Function& function, tt::ExternOp op) {
  const Values operands = op.getOperands();
  if (function.name == "brev") return reverse_bits(build, operands[0]);
  if (function.name.ends_with("pi")) return by_half_turns(build, function.name, operands[0]);
  if (function.operation == "-") {
    return tt::ExternOp::create(build, op.getType(), operands, function.name);
  }
  if (function.signature == "ri:r") return whole_power(build, operands[0], operands[1]);
  const Type type = operands[0].getType();
  const std::string name =
      function.operation.empty() ? "math." + function.name.str() : function.operation.str();
  Operation* computed = build.insert(
      Operation::create(OperationState(build.getLoc(), name, operands, TypeRange(type))));
  return build.resize(computed->getResult(0), getElementTypeOrSelf(op.getType()));
}

}  // namespace

Value expand(TileBuilder& build, tt::ExternOp op) {
  StringRef name = op.getSymbol();
  const bool is_libdevice = name.consume_front("__nv_");
  bool is_known = false;
  if (is_libdevice || name.consume_front("gems_")) {
    for (const Function& function : kFunctions) {
      const bool is_single = is_libdevice && name == function.name.str() + "f";
      if (name != function.name && !is_single) continue;
      if (fits(op, function.signature)) return call(build, function, op);
      is_known = true;
    }
  }
  op.emitOpError("calls '") << op.getSymbol()
                            << (is_known ? "' with types that it does not take"
                                         : "', which the math library of Gems does not have");
  return {};
}

}  // namespace gems::compiler
