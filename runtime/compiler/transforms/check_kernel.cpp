#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

#include "runtime/compiler/analysis/view.h"
#include "runtime/compiler/dialect/tt.h"
#include "runtime/compiler/module_pass.h"
#include "runtime/compiler/passes.h"
#include "runtime/kernel/protocol.h"

namespace gems::compiler {

using namespace mlir;

namespace {

constexpr std::int64_t kMaxTileRank = 32;

bool is_supported(Type element) {
  if (const auto pointer = dyn_cast<tt::PointerType>(element)) {
    const bool is_global_or_constant = pointer.getSpace() == 1 || pointer.getSpace() == 4;
    return is_global_or_constant && is_supported(pointer.getPointee());
  }
  if (element.isSignlessInteger()) {
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U}, element.getIntOrFloatBitWidth());
  }
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type, Float8E4M3FNType,
             Float8E4M3FNUZType, Float8E5M2Type, Float8E5M2FNUZType>(element);
}

LogicalResult check_type(Operation* op, Type type) {
  const auto tile = dyn_cast<RankedTensorType>(type);
  if (!is_supported(tile ? tile.getElementType() : type)) {
    return op->emitOpError("uses the unsupported type ") << type;
  }
  if (!tile) return success();
  if (tile.getEncoding()) return op->emitOpError("uses ") << type << ", but a tile has no layout";
  if (tile.getRank() == 0 || tile.getRank() > kMaxTileRank) {
    return op->emitOpError("uses ") << type << ", but a tile's rank is 1 to " << kMaxTileRank;
  }
  std::int64_t lanes = 1;
  for (const std::int64_t size : tile.getShape()) {
    if (size < 1 || !llvm::isPowerOf2_64(size)) {
      return op->emitOpError("uses ") << type << ", but a tile's sizes are powers of two";
    }
    if (size > kMaxLanes / lanes) {
      return op->emitOpError("uses ") << type << ", but a tile has at most " << kMaxLanes
                                      << " elements. Lower the block size";
    }
    lanes *= size;
  }
  return success();
}

LogicalResult check_types(Operation* op) {
  SmallVector<Type> types(op->getResultTypes());
  for (Region& region : op->getRegions()) {
    for (Block& block : region) llvm::append_range(types, block.getArgumentTypes());
  }
  return success(llvm::all_of(types, [&](Type type) { return succeeded(check_type(op, type)); }));
}

/// Operations that Triton never writes: our own, and those that would fail in LLVM or lld.
bool is_left_out(Operation* op) {
  return isa<tt::HaltOp, tt::TouchOp, arith::ScalingExtFOp, arith::ScalingTruncFOp, math::ClampFOp,
             math::FPowIOp, math::IPowIOp, math::IsInfOp, math::IsNormalOp, math::SincosOp>(op);
}

bool in_cycle(Block* block) { return block->isReachable(block); }

/// A combiner also runs on lanes that hold nothing, so it must not touch memory.
LogicalResult check_scalar_function(Operation* op) {
  const bool has_tiles =
      llvm::any_of(op->getOperands(), tt::is_tile) || llvm::any_of(op->getResults(), tt::is_tile);
  const bool writes = isa<tt::StoreOp, tt::AtomicRMWOp, tt::AtomicCASOp, tt::AtomicLoadOp,
                          tt::AtomicStoreOp, tt::AtomicPollOp>(op);
  if ((op->getParentOfType<tt::ReduceOp>() || op->getParentOfType<tt::ScanOp>()) &&
      (has_tiles || writes || isa<tt::LoadOp>(op))) {
    return op->emitOpError("is not supported in a combiner, which may only compute on scalars");
  }
  if (op->getParentOfType<tt::MapOp>() && (has_tiles || writes)) {
    return op->emitOpError("is not supported in a map, which may only load and compute scalars");
  }
  return success();
}

LogicalResult check_operation(Operation* op) {
  const bool known = is_lanewise(op) || isa<tt::TTDialect>(op->getDialect()) ||
                     isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::ConditionOp, scf::YieldOp,
                         scf::ExecuteRegionOp, cf::BranchOp, cf::CondBranchOp, LLVM::AssumeOp>(op);
  if (isa<tt::InlineAsmOp>(op)) {
    return op->emitOpError("is not supported: inline assembly is tied to one kind of device");
  }
  if (!known || is_left_out(op)) return op->emitOpError("is not supported in a kernel");
  if (failed(check_types(op))) return failure();

  if (failed(check_scalar_function(op))) return failure();
  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && tt::is_tile(constant) && !isa<SplatElementsAttr>(constant.getValue())) {
    return op->emitOpError("must have the same value in every lane");
  }
  if (auto cut = dyn_cast<arith::TruncFOp>(op); cut && cut.getRoundingmode()) {
    return op->emitOpError("can only round to nearest even, and takes no rounding mode");
  }
  for (Block* target : op->getSuccessors()) {
    if (llvm::any_of(target->getArguments(), tt::is_tile) && in_cycle(target)) {
      return op->emitOpError("carries a tile round a cycle of blocks. Use scf.while");
    }
  }
  return success();
}

LogicalResult check_module(ModuleOp module) {
  Block& top = *module.getBody();
  auto kernel = llvm::hasSingleElement(top) ? dyn_cast<tt::FuncOp>(top.front()) : nullptr;
  if (!kernel) {
    Operation* culprit = top.empty() ? module.getOperation() : &top.back();
    return culprit->emitError("a kernel is a module with one public tt.func and private ones");
  }
  if (kernel.isExternal() || kernel.getNumResults() != 0 ||
      llvm::any_of(kernel.getArguments(), tt::is_tile)) {
    return kernel.emitOpError("must have a body, take only scalars and pointers, and give nothing");
  }
  // MLIR does not verify these in full, and LLVM would act on them.
  module->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  const auto check = [](Operation* op) -> WalkResult { return check_operation(op); };
  return failure(kernel.walk<WalkOrder::PreOrder>(check).wasInterrupted());
}

}  // namespace

std::unique_ptr<Pass> check_kernel() { return ModulePass::create("check-kernel", check_module); }

}  // namespace gems::compiler
