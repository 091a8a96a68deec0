#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

#include "runtime/compiler/simt/code/spirv.h"

namespace gems::compiler {
namespace {

using Builder = GpuCodegen::Builder;
using llvm::Instruction;

llvm::Type* bits_like(Builder& build, const llvm::Value* real) {
  return build.getIntNTy(real->getType()->getScalarSizeInBits());
}

/// OpenCL's `fmax` and `fmin` drop a NaN, and may give either zero.
llvm::Value* extreme(Builder& build, llvm::IntrinsicInst& call, bool is_greatest, bool keeps_nan) {
  llvm::Value* a = call.getArgOperand(0);
  llvm::Value* b = call.getArgOperand(1);
  llvm::Value* x = build.CreateBitCast(a, bits_like(build, a));
  llvm::Value* y = build.CreateBitCast(b, x->getType());
  llvm::Value* tie = is_greatest ? build.CreateAnd(x, y) : build.CreateOr(x, y);
  llvm::Value* chosen =
      build.CreateSelect(build.CreateFCmpOEQ(a, b), build.CreateBitCast(tie, a->getType()),
                         is_greatest ? build.CreateMaxNum(a, b) : build.CreateMinNum(a, b));
  if (!keeps_nan) return chosen;
  return build.CreateSelect(build.CreateFCmpUNO(a, b), llvm::ConstantFP::getQNaN(a->getType()),
                            chosen);
}

/// MLIR asks only whether a number is NaN, or finite.
llvm::Value* classify(Builder& build, llvm::IntrinsicInst& call) {
  llvm::Value* x = call.getArgOperand(0);
  if (cast<llvm::ConstantInt>(call.getArgOperand(1))->equalsInt(llvm::fcNan)) {
    return build.CreateFCmpUNO(x, x);
  }
  return build.CreateFCmpOLT(build.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x),
                             llvm::ConstantFP::getInfinity(x->getType()));
}

llvm::Value* legal_intrinsic(Builder& build, llvm::IntrinsicInst& call) {
  switch (call.getIntrinsicID()) {
    case llvm::Intrinsic::maximum: return extreme(build, call, true, true);
    case llvm::Intrinsic::minimum: return extreme(build, call, false, true);
    case llvm::Intrinsic::maxnum: return extreme(build, call, true, false);
    case llvm::Intrinsic::minnum: return extreme(build, call, false, false);
    case llvm::Intrinsic::is_fpclass: return classify(build, call);
    case llvm::Intrinsic::fmuladd:  // Left alone, it would not be fused.
      return build.CreateFMA(call.getArgOperand(0), call.getArgOperand(1), call.getArgOperand(2));
    default: return nullptr;
  }
}

/// There are no integers of 128 bits, which only the halves of a product need.
llvm::Value* half_of_product(Builder& build, Instruction& cut) {
  using namespace llvm::PatternMatch;
  llvm::Value* a = nullptr;
  llvm::Value* b = nullptr;
  const auto product = m_Mul(m_Value(a), m_Value(b));
  const bool is_high = match(cut.getOperand(0), m_LShr(product, m_Value()));
  if (!is_high && !match(cut.getOperand(0), product)) return nullptr;
  const bool is_signed = isa<llvm::SExtInst>(a) || isa<llvm::SExtInst>(b);
  for (llvm::Value** factor : {&a, &b}) {
    auto* widened = dyn_cast<llvm::CastInst>(*factor);
    *factor = widened ? widened->getOperand(0) : build.CreateTrunc(*factor, cut.getType());
  }
  if (!is_high) return build.CreateMul(a, b);
  return call_builtin(build, is_signed ? "_Z6mul_hill" : "_Z6mul_himm", cut.getType(), {a, b});
}

bool is_signed(const Instruction& op) {
  if (const auto* test = dyn_cast<llvm::ICmpInst>(&op)) return test->isSigned();
  if (const auto* choice = dyn_cast<llvm::MinMaxIntrinsic>(&op)) return choice->isSigned();
  return llvm::is_contained({Instruction::SDiv, Instruction::SRem, Instruction::AShr},
                            op.getOpcode());
}

/// A boolean is no integer, and has only logic.
llvm::Value* boolean_arithmetic(Builder& build, Instruction& op) {
  const auto wide = [&](unsigned operand) {
    return build.CreateIntCast(op.getOperand(operand), build.getInt32Ty(), is_signed(op));
  };
  const auto narrow = [&](llvm::Value* value) { return build.CreateTrunc(value, op.getType()); };
  if (auto* test = dyn_cast<llvm::ICmpInst>(&op)) {
    if (test->isEquality() || !op.getOperand(0)->getType()->isIntegerTy(1)) return nullptr;
    llvm::Value* left = wide(0);
    return build.CreateICmp(test->getPredicate(), left, wide(1));
  }
  if (!op.getType()->isIntegerTy(1)) return nullptr;
  if (isa<llvm::FPToSIInst, llvm::FPToUIInst>(op)) {
    return narrow(build.CreateFPToSI(op.getOperand(0), build.getInt32Ty()));
  }
  auto* choice = dyn_cast<llvm::MinMaxIntrinsic>(&op);
  if (!choice && (!op.isBinaryOp() || op.isBitwiseLogicOp())) return nullptr;
  llvm::Value* left = wide(0);
  if (choice) return narrow(build.CreateBinaryIntrinsic(choice->getIntrinsicID(), left, wide(1)));
  return narrow(build.CreateBinOp(cast<llvm::BinaryOperator>(op).getOpcode(), left, wide(1)));
}

/// LLVM makes a mask or two shifts of these too, but gives its new value the wrong width.
llvm::Value* narrowed_and_widened(Builder& build, Instruction& widening) {
  const auto* narrowing = dyn_cast<llvm::TruncInst>(widening.getOperand(0));
  if (!narrowing) return nullptr;
  const unsigned kept = narrowing->getType()->getIntegerBitWidth();
  const unsigned width = widening.getType()->getIntegerBitWidth();
  if (std::max(width, narrowing->getSrcTy()->getIntegerBitWidth()) > 64) return nullptr;
  llvm::Value* x = build.CreateZExtOrTrunc(narrowing->getOperand(0), widening.getType());
  if (isa<llvm::ZExtInst>(widening)) return build.CreateAnd(x, (std::uint64_t{1} << kept) - 1);
  return build.CreateAShr(build.CreateShl(x, width - kept), width - kept);
}

/// LLVM names no kind of memory in a fence, which then orders nothing.
llvm::Value* global_fence(Builder& build, const llvm::FenceInst& fence) {
  constexpr int kAcquire = 0x2;
  constexpr int kRelease = 0x4;
  constexpr int kCrossWorkgroupMemory = 0x200;
  const llvm::StringRef name =
      fence.getContext().getSyncScopeName(fence.getSyncScopeID()).value_or("");
  const int scope = name.empty() ? 0 : (name == "device" ? 1 : 2);
  const int order = fence.getOrdering() == llvm::AtomicOrdering::Acquire ? kAcquire : kRelease;
  return call_builtin(build, "_Z21__spirv_MemoryBarrierii", build.getVoidTy(),
                      {build.getInt32(scope), build.getInt32(order | kCrossWorkgroupMemory)});
}

/// Null if `op` may stay.
llvm::Value* legal_form(Instruction& op) {
  Builder build(&op);
  if (const auto* fence = dyn_cast<llvm::FenceInst>(&op)) return global_fence(build, *fence);
  if (isa<llvm::TruncInst>(op) && op.getOperand(0)->getType()->isIntegerTy(128)) {
    return half_of_product(build, op);
  }
  if (isa<llvm::ZExtInst, llvm::SExtInst>(op)) return narrowed_and_widened(build, op);
  if (llvm::Value* made = boolean_arithmetic(build, op)) return made;
  auto* call = dyn_cast<llvm::IntrinsicInst>(&op);
  return call ? legal_intrinsic(build, *call) : nullptr;
}

/// Whether an optimiser could turn the operation on this constant into a negation.
bool may_negate(const llvm::Use& operand) {
  const auto* number = dyn_cast<llvm::ConstantFP>(operand.get());
  if (!number || !number->isNegative()) return false;
  if (const auto* call = dyn_cast<llvm::IntrinsicInst>(operand.getUser())) {
    if (call->getIntrinsicID() == llvm::Intrinsic::copysign) return true;
  }
  return number->isZero() || number->isExactlyValue(-1);
}

/// Across a barrier, Intel's runtime for CPUs takes a negation to be the same in every thread. So
/// signs are flipped with a mask that it cannot see through.
void hide_negations(llvm::Function& kernel) {
  Builder at_start(&*kernel.getEntryBlock().getFirstInsertionPt());
  llvm::SmallDenseMap<llvm::Type*, llvm::Value*> masks;
  const auto negated = [&](Builder& build, llvm::Value* x) {
    llvm::Type* bits = bits_like(build, x);
    llvm::Value*& mask = masks[bits];
    if (!mask) {
      llvm::Value* one =
          call_builtin(at_start, "_Z12get_group_idj", build.getInt64Ty(), build.getInt32(0));
      one = at_start.CreateXor(at_start.CreateLShr(one, 32), 1);
      mask = at_start.CreateShl(at_start.CreateTrunc(one, bits), bits->getIntegerBitWidth() - 1);
    }
    return build.CreateBitCast(build.CreateXor(build.CreateBitCast(x, bits), mask), x->getType());
  };
  for (Instruction& op : llvm::make_early_inc_range(llvm::instructions(kernel))) {
    for (llvm::Use& operand : op.operands()) {
      if (!may_negate(operand)) continue;
      const llvm::APFloat size = abs(cast<llvm::ConstantFP>(operand)->getValue());
      operand = negated(at_start, llvm::ConstantFP::get(operand->getType(), size));
    }
    if (op.getOpcode() != Instruction::FNeg) continue;
    Builder build(&op);
    op.replaceAllUsesWith(negated(build, op.getOperand(0)));
    op.eraseFromParent();
  }
}

}  // namespace

void legalize_for_spirv(llvm::Function& kernel) {
  if (kernel.getParent()->getFunction("_Z7barrierj")) hide_negations(kernel);
  llvm::SmallVector<llvm::WeakTrackingVH> perhaps_dead;
  for (Instruction& op : llvm::make_early_inc_range(llvm::instructions(kernel))) {
    op.dropPoisonGeneratingFlags();  // They would need an extension.
    llvm::Value* made = legal_form(op);
    if (!made) continue;
    llvm::append_range(perhaps_dead, op.operand_values());
    op.replaceAllUsesWith(made);
    op.eraseFromParent();
  }
  llvm::RecursivelyDeleteTriviallyDeadInstructionsPermissive(perhaps_dead);

  for (llvm::Function& function : *kernel.getParent()) {
    if (&function == &kernel || function.isIntrinsic()) continue;
    function.setCallingConv(llvm::CallingConv::SPIR_FUNC);
    for (llvm::User* user : function.users()) {
      cast<llvm::CallInst>(user)->setCallingConv(llvm::CallingConv::SPIR_FUNC);
    }
  }
}

}  // namespace gems::compiler
