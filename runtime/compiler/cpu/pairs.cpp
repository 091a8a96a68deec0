#include "runtime/compiler/cpu/pairs.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/IR/TypeUtilities.h>

namespace gems::compiler {

using namespace mlir;

Type half_of_pair(const Machine& machine, Type factor, Type sum) {
  if (!machine.is_x86()) return {};
  if (factor.isBF16() && sum.isF32() && machine.has_dot_products) return factor;
  const bool fits = (factor.isInteger(8) || factor.isInteger(16)) && sum.isInteger(32);
  return fits ? IntegerType::get(sum.getContext(), 16) : Type();
}

Buffer as_pairs(Buffer rows, Type pair) {
  rows.element = pair;
  for (std::int64_t& stride : llvm::drop_end(rows.strides)) stride /= 2;
  return rows;
}

Buffer pair_rows(Emitter& emit, const Buffer& panels, Type pair, Value rows, Value columns) {
  const auto width = static_cast<int>(panels.panel);
  emit.loop(emit.index(0), columns, width, [&](Value column) {
    emit.loop(emit.index(0), rows, 2, [&](Value row) {
      const Value address = panels.address(emit, {row, column});
      const Value both = emit.load(address, emit.getI16Type(), 2 * width);
      emit.store(address,
                 emit.shuffle(both, both, 2 * width, [&](int i) { return i / 2 + i % 2 * width; }));
    });
  });
  Buffer pairs = panels;
  pairs.element = pair;
  pairs.panel_stride /= 2;
  return pairs;
}

Value multiply_add_pairs(Emitter& emit, Value a, Value b, Value sum) {
  const int lanes = width_of(sum);
  const bool is_real = getElementTypeOrSelf(sum).isF32();
  const Type half = is_real ? Type(emit.getBF16Type()) : emit.getI16Type();
  Values operands(is_real ? 1 : 0, sum);
  for (const Value pairs : {a, b}) {
    operands.push_back(LLVM::BitcastOp::create(emit, Emitter::vector_of(half, 2 * lanes), pairs));
  }
  const StringRef name = is_real       ? "llvm.x86.avx512bf16.dpbf16ps.512"
                         : lanes == 16 ? "llvm.x86.avx512.pmaddw.d.512"
                         : lanes == 8  ? "llvm.x86.avx2.pmadd.wd"
                                       : "llvm.x86.sse2.pmadd.wd";
  const Value result =
      LLVM::CallIntrinsicOp::create(emit, sum.getType(), emit.getStringAttr(name), operands)
          .getResult(0);
  return is_real ? result : emit.add(sum, result);  // With VNNI, LLVM makes the two one.
}

}  // namespace gems::compiler
