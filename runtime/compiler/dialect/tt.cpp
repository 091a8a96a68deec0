#include "runtime/compiler/dialect/tt.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlow.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/UB/IR/UBOps.h>
#include <mlir/IR/DialectImplementation.h>
#include <mlir/Interfaces/FunctionImplementation.h>

namespace gems::tt {
namespace {

// NOLINTBEGIN(readability-identifier-naming): the generated code calls these two by name.

/// An address space is a number in Triton 3.6, and a name in 3.9.
mlir::ParseResult parseSpace(mlir::AsmParser& parser, int& space) {
  std::string name;
  if (failed(parser.parseOptionalString(&name))) return parser.parseInteger(space);
  space = llvm::StringSwitch<int>(name).Case("global", 1).Case("constant", 4).Default(0);
  if (space != 0) return mlir::success();
  return parser.emitError(parser.getCurrentLocation(), "unknown address space '") << name << "'";
}

void printSpace(mlir::AsmPrinter& printer, int space) { printer << space; }

// NOLINTEND(readability-identifier-naming)

}  // namespace
}  // namespace gems::tt

#include <tt_dialect.cpp.inc>
#include <tt_enums.cpp.inc>
#define GET_ATTRDEF_CLASSES
#include <tt_attributes.cpp.inc>
#define GET_TYPEDEF_CLASSES
#include <tt_types.cpp.inc>
#define GET_OP_CLASSES
#include <tt_ops.cpp.inc>

namespace gems::tt {

using namespace mlir;

namespace {

/// Stands for a GPU dialect of which TTIR uses only the barrier, and reads that as `tt.barrier`.
class BarrierDialect : public Dialect {
 public:
  BarrierDialect(StringRef name, MLIRContext* context, TypeID id) : Dialect(name, context, id) {}

  std::optional<ParseOpHook> getParseOperationHook(StringRef name) const override {
    if (name.split('.').second != "barrier") return std::nullopt;
    return ParseOpHook(parse);
  }

 private:
  static ParseResult parse(OpAsmParser& parser, OperationState& result) {
    result.name = OperationName(BarrierOp::getOperationName(), parser.getContext());
    const auto memory = [&] {
      StringRef name;
      return parser.parseOptionalKeyword(&name, {"all", "none", "local", "global_read",
                                                 "global_write", "tensor_read", "tensor_write"});
    };
    while (succeeded(memory()) && succeeded(parser.parseOptionalVerticalBar())) {
    }
    return success();
  }
};

void load_barrier_dialect(MLIRContext* context, StringRef name, TypeID id) {
  context->getOrLoadDialect(name, id,
                            [&] { return std::make_unique<BarrierDialect>(name, context, id); });
}

}  // namespace

void TTDialect::initialize() {
  static const SelfOwningTypeID gpu;
  static const SelfOwningTypeID ttg;
  load_barrier_dialect(getContext(), "gpu", gpu);
  load_barrier_dialect(getContext(), "ttg", ttg);
  // NOLINTBEGIN(clang-analyzer-core.StackAddressEscape): inside MLIR.
  addAttributes<CachePolicyAttr>();
  addTypes<PointerType>();
  // NOLINTEND(clang-analyzer-core.StackAddressEscape)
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
