#include <llvm/Support/FormatVariadic.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/IR/TypeUtilities.h>

#include <array>

#include "runtime/compiler/dialect/tt.h"
#include "runtime/compiler/lowering/inline_math.h"
#include "runtime/compiler/module_pass.h"
#include "runtime/compiler/passes.h"

namespace gems::compiler {

using namespace mlir;

namespace {

/// SLEEF's bound on the function's error, in tenths of a unit in the last place; empty if it is not
/// taken from there.
StringRef sleef_bound(StringRef name) {
  constexpr std::array kUsual{"acos",  "acosh",  "asin", "asinh", "atan",  "atan2", "atanh",
                              "cbrt",  "cos",    "cosh", "erf",   "exp",   "exp10", "exp2",
                              "expm1", "lgamma", "log",  "log10", "log1p", "log2",  "pow",
                              "sin",   "sinh",   "tan",  "tanh",  "tgamma"};
  if (llvm::is_contained(kUsual, name)) return "10";
  if (llvm::is_contained({"cospi", "hypot", "sinpi"}, name)) return "05";
  return name == "erfc" ? "15" : "";
}

/// Calls the C library for one lane after the other.
Value call_libm(Emitter& emit, Operation* op) {
  const Type result = getElementTypeOrSelf(op->getResult(0));
  const bool is_single = getElementTypeOrSelf(op->getOperand(0)).isF32();
  const std::string symbol = function_name(op).str() + (is_single ? "f" : "");
  return emit.for_each_lane(op->getOperands(), result, [&](const Values& scalars) {
    return Values{emit.call(symbol, result, scalars)};
  })[0];
}

/// Calls SLEEF on as many whole registers as the operands take. Null if it has no such function.
Value call_sleef(Emitter& emit, const Machine& machine, Operation* op) {
  const StringRef name = function_name(op);
  const StringRef bound = sleef_bound(name);
  if (bound.empty()) return {};
  const Type element = getElementTypeOrSelf(op->getResult(0));
  const int lanes = element.isF32() ? machine.lanes : machine.lanes / 2;
  const std::string symbol =
      llvm::formatv("Sleef_{0}{1}{2}_u{3}{4}", name, element.isF32() ? "f" : "d", lanes, bound,
                    machine.sleef_suffix);

  const int width = width_of(op->getResult(0));
  const auto call_from = [&](int first) {
    const Values registers = llvm::map_to_vector(op->getOperands(), [&](Value value) {
      if (width == 1) return emit.widen(value, lanes);
      return emit.shuffle(value, value, lanes, [&](int lane) { return first + lane % width; });
    });
    return emit.call(symbol, Emitter::vector_of(element, lanes), registers);
  };
  // A vector of f64 takes two registers.
  const Value low = call_from(0);
  return emit.shuffle(low, width > lanes ? call_from(lanes) : low, width, [](int i) { return i; });
}

/// The size of argument, or for `pow` of result, beyond which SLEEF may give infinity for a finite
/// result; 0 if there is none.
double sleef_limit(Operation* op) {
  const bool is_single = getElementTypeOrSelf(op->getOperand(0)).isF32();
  if (isa<math::SinhOp, math::CoshOp>(op)) return is_single ? 88 : 709;
  if (isa<math::AsinhOp, math::AcoshOp>(op)) return is_single ? 1e19 : 1e154;
  if (isa<math::Log1pOp>(op)) return is_single ? 1e37 : 1e306;
  if (isa<math::PowFOp>(op)) return is_single ? 1e38 : 1e308;
  return 0;
}

/// Calls SLEEF, and the C library for the lanes that are beyond it.
Value call_libraries(Emitter& emit, const Machine& machine, Operation* op) {
  const Value near = call_sleef(emit, machine, op);
  if (!near) return isa<tt::ExternOp>(op) ? call_libm(emit, op) : Value();
  const double limit = sleef_limit(op);
  if (limit == 0) return near;
  const Value size = emit.op<math::AbsFOp>(isa<math::PowFOp>(op) ? near : op->getOperand(0));
  const Value is_far =
      emit.op<arith::CmpFOp>(arith::CmpFPredicate::OGT, size, emit.real(size.getType(), limit));
  return emit.branch(
      emit.any(is_far), near.getType(),
      [&] { return Values{emit.select(is_far, call_libm(emit, op), near)}; },
      [&] { return Values{near}; })[0];
}

/// AArch64's `fmaxnm` and `fminnm` pass over only a quiet NaN. With these intrinsics, LLVM first
/// makes each NaN quiet.
void pass_over_any_nan(Operation* op) {
  Emitter emit(op);
  const StringRef name = isa<arith::MaxNumFOp>(op) ? "llvm.maximumnum" : "llvm.minimumnum";
  op->replaceAllUsesWith(LLVM::CallIntrinsicOp::create(
      emit, op->getResult(0).getType(), emit.getStringAttr(name), op->getOperands()));
  op->erase();
}

}  // namespace

std::unique_ptr<Pass> expand_math(const Machine& machine) {
  return ModulePass::create("expand-math", [&machine](ModuleOp module) {
    module.walk([&](Operation* op) {
      if (!machine.is_x86() && isa<arith::MaxNumFOp, arith::MinNumFOp>(op)) {
        pass_over_any_nan(op);
        return;
      }
      const bool is_function = isa<tt::ExternOp>(op) || isa<math::MathDialect>(op->getDialect());
      if (!is_function && !is_extreme(op)) return;
      Emitter emit(op);
      const auto from_library = [&] { return call_libraries(emit, machine, op); };
      Value result = inline_math(emit, machine.instructions(), op, from_library);
      if (!result) result = from_library();
      if (!result) return;  // LLVM has an instruction for it.
      op->replaceAllUsesWith(ValueRange(result));
      op->erase();
    });
    return success();
  });
}

}  // namespace gems::compiler
