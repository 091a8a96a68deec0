#pragma once

#include <mlir/Bytecode/BytecodeOpInterface.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/OpDefinition.h>
#include <mlir/IR/SymbolTable.h>
#include <mlir/IR/TypeUtilities.h>
#include <mlir/Interfaces/ControlFlowInterfaces.h>
#include <mlir/Interfaces/FunctionInterfaces.h>
#include <mlir/Interfaces/InferTypeOpInterface.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>

namespace gems::tt {

/// On a `tt.func`: a promise that a store overlaps an earlier load only lane for lane, so that the
/// two may share a loop with no check.
inline constexpr llvm::StringLiteral kLanewiseAttr = "gems.lanewise";

/// On a `tt.func`: how many sub-groups its author would have a GPU run each program with.
inline constexpr llvm::StringLiteral kWarpsAttr = "gems.warps";

/// On a `tt.func`: for how many turns of a loop a GPU should hold the factors of its products.
inline constexpr llvm::StringLiteral kStagesAttr = "gems.stages";

/// On an `arith.divf` that stands for a `tt.precise_divf`.
inline constexpr llvm::StringLiteral kExactAttr = "gems.exact";

inline bool is_tile(mlir::Value value) { return llvm::isa<mlir::TensorType>(value.getType()); }

/// Empty for a scalar.
inline llvm::ArrayRef<std::int64_t> shape_of(mlir::Value value) {
  const auto tile = llvm::dyn_cast<mlir::RankedTensorType>(value.getType());
  return tile ? tile.getShape() : llvm::ArrayRef<std::int64_t>();
}

inline std::int64_t lanes_in(mlir::Value value) {
  return mlir::ShapedType::getNumElements(shape_of(value));
}

/// `element`, or a tile or vector of it if `model` is one.
inline mlir::Type shaped_like(mlir::Type model, mlir::Type element) {
  auto shaped = llvm::dyn_cast<mlir::ShapedType>(model);
  return shaped ? shaped.clone(element) : element;
}

inline bool is_fp8(mlir::Type element) {
  return llvm::isa<mlir::FloatType>(element) && element.getIntOrFloatBitWidth() == 8;
}

/// What a load through `pointers` gives.
mlir::Type pointee_of(mlir::Type pointers);
mlir::Type mask_of(mlir::Type pointers);

}  // namespace gems::tt

#include <tt_dialect.h.inc>
#include <tt_enums.h.inc>
#define GET_ATTRDEF_CLASSES
#include <tt_attributes.h.inc>
#define GET_TYPEDEF_CLASSES
#include <tt_types.h.inc>
#define GET_OP_CLASSES
#include <tt_ops.h.inc>

namespace gems::tt {

/// Of a module that has passed `check-kernel`.
inline FuncOp kernel_in(mlir::ModuleOp module) { return *module.getOps<FuncOp>().begin(); }

}  // namespace gems::tt
