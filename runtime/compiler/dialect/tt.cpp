#include "runtime/compiler/dialect/tt.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlow.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/DialectImplementation.h>
#include <mlir/Interfaces/FunctionImplementation.h>

#include <tt_dialect.cpp.inc>
#include <tt_enums.cpp.inc>
#define GET_TYPEDEF_CLASSES
#include <tt_types.cpp.inc>
#define GET_OP_CLASSES
#include <tt_ops.cpp.inc>

namespace gems::tt {

using namespace mlir;

void TTDialect::initialize() {
  addTypes<PointerType>();  // NOLINT(clang-analyzer-core.StackAddressEscape): inside MLIR.
  addOperations<
#define GET_OP_LIST
#include <tt_ops.cpp.inc>
      >();
}

Operation* TTDialect::materializeConstant(OpBuilder& builder, Attribute value, Type type,
                                          Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

Type pointee_of(Type pointers) {
  // The parser asks before the verifier has seen that these are pointers.
  const auto pointer = dyn_cast<PointerType>(getElementTypeOrSelf(pointers));
  return pointer ? shaped_like(pointers, pointer.getPointee()) : pointers;
}

Type mask_of(Type pointers) {
  return shaped_like(pointers, IntegerType::get(pointers.getContext(), 1));
}

ParseResult FuncOp::parse(OpAsmParser& parser, OperationState& result) {
  const auto make_type = [](Builder& builder, ArrayRef<Type> inputs, ArrayRef<Type> results,
                            function_interface_impl::VariadicFlag,
                            std::string&) { return builder.getFunctionType(inputs, results); };
  return function_interface_impl::parseFunctionOp(
      parser, result, /*allowVariadic=*/false, getFunctionTypeAttrName(result.name), make_type,
      getArgAttrsAttrName(result.name), getResAttrsAttrName(result.name));
}

void FuncOp::print(OpAsmPrinter& p) {
  function_interface_impl::printFunctionOp(p, *this, /*isVariadic=*/false,
                                           getFunctionTypeAttrName(), getArgAttrsAttrName(),
                                           getResAttrsAttrName());
}

OpFoldResult SplatOp::fold(FoldAdaptor adaptor) {
  if (!isa_and_nonnull<IntegerAttr, FloatAttr>(adaptor.getSource())) return {};
  return DenseElementsAttr::get(getType(), adaptor.getSource());
}

void LoadOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance>& effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  // So that a volatile load is neither merged, moved nor dropped.
  if (getIsVolatile()) effects.emplace_back(MemoryEffects::Write::get());
}

}  // namespace gems::tt
