// Left to itself, LLVM turns many 16-bit operations into calls of helpers, such as __truncsfbf2,
// that the host may lack. After this pass only the target's own conversions see a 16-bit float.

#include <llvm/ADT/DenseSet.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/Math/IR/Math.h>

#include "runtime/compiler/dialect/tt.h"
#include "runtime/compiler/lowering/emitter.h"
#include "runtime/compiler/module_pass.h"
#include "runtime/compiler/passes.h"

namespace gems::compiler {

using namespace mlir;
using Predicate = Emitter::Predicate;
using RealPredicate = arith::CmpFPredicate;

namespace {

bool is_half(Value value) { return isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(value)); }

class HalfExpansion {
 public:
  HalfExpansion(ModuleOp module, Instructions has)
      : emit_(&module.front()),
        has_(has),
        i16_(emit_.getI16Type()),
        i32_(emit_.getI32Type()),
        f32_(emit_.getF32Type()) {
    module.walk([&](Operation* op) {
      const bool computes =
          op->hasTrait<OpTrait::Elementwise>() && !isa<arith::SelectOp, arith::BitcastOp>(op);
      if (computes && (llvm::any_of(op->getOperands(), is_half) || is_half(op->getResult(0)))) {
        compute_in_f32(op);
      }
    });
    module.walk([&](Operation* op) { keep_as_bits(op); });
  }

 private:
  void compute_in_f32(Operation* op) {
    emit_.setLoc(op->getLoc());
    emit_.setInsertionPoint(op);
    for (OpOperand& operand : op->getOpOperands()) {
      if (is_half(operand.get())) operand.set(decode(operand.get()));
    }
    Value result = op->getResult(0);
    const Type type = getElementTypeOrSelf(result);
    if (isa<arith::ExtFOp, arith::TruncFOp>(op)) {
      const Value source = op->getOperand(0);
      result.replaceAllUsesWith(is_half(result) ? encode(round_to_odd(source), type)
                                                : emit_.resize(source, type));
      op->erase();
    } else if (is_half(result)) {
      if (isa<arith::SIToFPOp, arith::UIToFPOp>(op)) {
        op->setOperand(0, round_to_odd(op->getOperand(0), isa<arith::SIToFPOp>(op)));
      }
      const auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
      result.setType(like(result, f32_));
      emit_.setInsertionPointAfter(op);
      const Value rounded = encode(result, type);
      for (OpOperand* use : uses) use->set(rounded);
    }
  }

  void keep_as_bits(Operation* op) {
    if (isa<LLVM::BitcastOp>(op)) return;  // For an instruction that takes halves.
    if (auto constant = dyn_cast<arith::ConstantOp>(op); constant && is_half(constant)) {
      if (auto vector = dyn_cast<DenseElementsAttr>(constant.getValue())) {
        constant.setValueAttr(vector.bitcast(i16_));
      } else {
        const APInt bits = cast<FloatAttr>(constant.getValue()).getValue().bitcastToAPInt();
        constant.setValueAttr(emit_.getIntegerAttr(i16_, bits));
      }
    }
    Values defined = op->getResults();
    for (Region& region : op->getRegions()) {
      for (Block& block : region) llvm::append_range(defined, block.getArguments());
    }
    for (Value value : defined) {
      if (is_half(value) && !native_.contains(value)) value.setType(like(value, i16_));
    }
  }

  Value decode(Value half) {
    const Type type = getElementTypeOrSelf(half);
    const Value bits = cast_bits(half, i16_);
    if (converts(type)) {
      return arith::ExtFOp::create(emit_, like(bits, f32_), native(cast_bits(bits, type)));
    }
    const Value wide = arith::ExtUIOp::create(emit_, like(bits, i32_), bits);
    if (type.isBF16()) return cast_bits(emit_.shift_left(wide, 16), f32_);

    // Scaling moves the exponent from one bias to the other, and normalises small numbers.
    const Value magnitude = emit_.shift_left(emit_.bit_and(wide, 0x7fff), 13);
    const Value scaled =
        emit_.op<arith::MulFOp>(cast_bits(magnitude, f32_), emit_.real(like(bits, f32_), 0x1p112));
    const Value special = emit_.compare(Predicate::sge, magnitude, 0x7c00 << 13);
    const Value body = emit_.select(special, emit_.bit_or(magnitude, same(wide, 0x7f800000)),
                                    cast_bits(scaled, i32_));
    return cast_bits(emit_.bit_or(body, emit_.shift_left(emit_.bit_and(wide, 0x8000), 16)), f32_);
  }

  Value encode(Value real, Type type) {
    if (converts(type)) {
      const Value half = native(arith::TruncFOp::create(emit_, like(real, type), real));
      return cast_bits(cast_bits(half, i16_), type);
    }
    const Value bits = cast_bits(real, i32_);
    if (type.isBF16() && has_.avx512_bf16 && width_of(real) >= 16) {
      return cast_bits(bf16_bits_by_avx512(bits), type);
    }
    const Value rounded = type.isBF16() ? emit_.shift_right_rounding(bits, 16) : f16_bits(bits);
    const Value is_nan = emit_.op<arith::CmpFOp>(RealPredicate::UNO, real, real);
    const Value result = emit_.select(is_nan, same(bits, type.isBF16() ? 0x7fc0 : 0x7e00), rounded);
    return cast_bits(emit_.resize(result, i16_), type);
  }

  /// Of one or two registers. The instruction takes a subnormal number as 0, so those borrow an
  /// exponent of 1, with which their digits round the same.
  Value bf16_bits_by_avx512(Value bits) {
    const Value is_tiny = emit_.compare(Predicate::eq, emit_.bit_and(bits, 0x7f800000), 0);
    const Value normal = cast_bits(emit_.select(is_tiny, emit_.add(bits, 1 << 23), bits), f32_);
    Values registers;
    for (int first = width_of(bits) - 16; first >= 0; first -= 16) {
      registers.push_back(emit_.shuffle(normal, normal, 16, [&](int i) { return first + i; }));
    }
    const StringRef name = registers.size() == 1 ? "llvm.x86.avx512bf16.cvtneps2bf16.512"
                                                 : "llvm.x86.avx512bf16.cvtne2ps2bf16.512";
    auto call = LLVM::CallIntrinsicOp::create(emit_, like(bits, emit_.getBF16Type()),
                                              emit_.getStringAttr(name), registers);
    const Value rounded =
        LLVM::BitcastOp::create(emit_, like(bits, i16_), native(call.getResult(0)));
    return emit_.select(is_tiny, emit_.add(rounded, -(1 << 7)), rounded);
  }

  Value f16_bits(Value bits) {
    const Value magnitude = emit_.bit_and(bits, 0x7fffffff);
    const Value normal = emit_.shift_right_rounding(emit_.add(magnitude, -(112 << 23)), 13);
    // Next to 0.5, the unit of an f32 is that of a subnormal f16, so the addition rounds for us.
    const Value aligned =
        emit_.op<arith::AddFOp>(cast_bits(magnitude, f32_), emit_.real(like(bits, f32_), 0.5));
    const Value subnormal = emit_.add(cast_bits(aligned, i32_), -0x3f000000);
    const Value is_small = emit_.compare(Predicate::slt, magnitude, 113 << 23);
    const Value body = emit_.select(is_small, subnormal, emit_.min(normal, same(bits, 0x7c00)));
    return emit_.bit_or(body, emit_.bit_and(emit_.shift_right(bits, 16), 0x8000));
  }

  // Rounding twice can go wrong at a tie. It cannot if the first rounding cuts toward a neighbour
  // and sets the last bit whenever it drops anything.

  /// An f32 or f64 as an f32.
  Value round_to_odd(Value real) {
    const Type type = getElementTypeOrSelf(real);
    if (type.isF32()) return real;
    const Value near = emit_.resize(real, f32_);
    const Value given = emit_.op<math::AbsFOp>(real);
    const Value got = emit_.op<math::AbsFOp>(emit_.resize(near, type));
    const auto is = [&](RealPredicate how) -> Value {
      return arith::ExtUIOp::create(emit_, like(real, i32_),
                                    emit_.op<arith::CmpFOp>(how, got, given));
    };
    const Value cut = emit_.sub(cast_bits(near, i32_), is(RealPredicate::OGT));
    return cast_bits(emit_.bit_or(cut, is(RealPredicate::ONE)), f32_);
  }

  /// An integer as one that f32 holds exactly. Each step leaves 11 to 24 significant bits.
  Value round_to_odd(Value integer, bool is_signed) {
    const auto width = static_cast<int>(getElementTypeOrSelf(integer).getIntOrFloatBitWidth());
    for (int dropped = 14; dropped + 10 < width; dropped += 14) {
      const std::int64_t low = (std::int64_t{1} << dropped) - 1;
      const Value sticky = emit_.add(emit_.bit_and(integer, low), low);
      const Value odd = emit_.bit_and(emit_.bit_or(integer, sticky), ~low);
      const Value size = is_signed ? emit_.op<math::AbsIOp>(integer) : integer;
      integer = emit_.select(emit_.compare(Predicate::uge, size, (low + 1) << 10), odd, integer);
    }
    return integer;
  }

  bool converts(Type half) const { return half.isF16() ? has_.f16 : has_.bf16; }
  static Type like(Value model, Type element) { return tt::shaped_like(model.getType(), element); }
  Value same(Value model, std::int64_t value) { return emit_.integer(model.getType(), value); }
  // Not folded: a cast and its inverse may be all that parts a native f16 from its bits.
  Value cast_bits(Value value, Type element) {
    return arith::BitcastOp::create(emit_, like(value, element), value);
  }
  Value native(Value value) { return *native_.insert(value).first; }

  Emitter emit_;
  Instructions has_;
  Type i16_;
  Type i32_;
  Type f32_;
  DenseSet<Value> native_;
};

}  // namespace

std::unique_ptr<Pass> expand_halves(Instructions has) {
  return ModulePass::create("expand-halves", [has](ModuleOp module) {
    const HalfExpansion expansion(module, has);
    return success();
  });
}

}  // namespace gems::compiler
