#include "runtime/compiler/analysis/signature.h"

#include <mlir/IR/TypeUtilities.h>
#include <mlir/Interfaces/LoopLikeInterface.h>

#include "runtime/compiler/analysis/view.h"
#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler {

using namespace mlir;

namespace {

DType dtype_of(Type type) {
  if (type.isF16()) return DType::f16;
  if (type.isBF16()) return DType::bf16;
  if (type.isF32()) return DType::f32;
  if (type.isF64()) return DType::f64;
  if (type.isInteger(1)) return DType::boolean;
  if (type.isInteger(8) || tt::is_fp8(type)) return DType::i8;
  if (type.isInteger(16)) return DType::i16;
  return type.isInteger(32) ? DType::i32 : DType::i64;  // A pointer in memory is an i64.
}

/// Only has to tell a launch that is worth waking threads for from one that is not.
double cycles_in(Operation* op) {
  constexpr double kLanesPerCycle = 16;
  constexpr double kAssumedTurns = 8;
  double work = 0;
  if (auto dot = dyn_cast<tt::DotOp>(op)) {
    work = static_cast<double>(tt::lanes_in(dot) * tt::shape_of(dot.getA()).back()) / 2;
  } else if (isa<tt::LoadOp, tt::StoreOp, tt::ReduceOp, tt::ScanOp>(op)) {
    work = static_cast<double>(tt::lanes_in(op->getOperand(0)));
  } else if (isa<tt::AtomicRMWOp, tt::AtomicCASOp>(op)) {
    work = static_cast<double>(tt::lanes_in(op->getOperand(0))) * 10 * kLanesPerCycle;
  } else if (is_lanewise(op)) {
    work = static_cast<double>(tt::lanes_in(op->getResult(0)) * cost_of(op)) / 2;
  }
  double cycles = work / kLanesPerCycle;
  for (Region& region : op->getRegions()) {
    if (!region.getOps<tt::HaltOp>().empty()) continue;  // It is entered only after a fault.
    for (Operation& inner : region.getOps()) cycles += cycles_in(&inner);
  }
  return isa<LoopLikeOpInterface>(op) ? (cycles + 10) * kAssumedTurns : cycles;
}

}  // namespace

Capabilities types_in(ModuleOp module) {
  Capabilities uses{.fp64 = false, .bf16 = false, .int64 = false};
  const auto note = [&](TypeRange types) {
    for (const Type type : types) {
      const Type element = tt::pointee_of(getElementTypeOrSelf(type));
      uses.fp64 |= element.isF64();
      uses.bf16 |= element.isBF16();
      uses.int64 |= element.isInteger(64);
    }
  };
  module.walk([&](Block* block) {
    note(block->getArgumentTypes());
    for (Operation& op : *block) note(op.getResultTypes());
  });
  return uses;
}

KernelBinary describe_kernel(ModuleOp module, const Reports& reports) {
  auto kernel = tt::kernel_in(module);
  KernelBinary binary;
  binary.name = kernel.getName().str();
  binary.cost = static_cast<std::int64_t>(std::min(20 + cycles_in(kernel), 1e9));
  kernel.walk([&](tt::AtomicRMWOp op) {
    binary.adds_reals_atomically |= op.getUpdate() == tt::Update::k_fadd;
  });
  binary.sites = reports.sites;
  binary.checks_bounds = reports.check_bounds && !reports.sites.empty();
  const auto parameters = kernel.getArguments().drop_back(reports.sites.empty() ? 0 : 1);
  for (const auto [index, parameter] : llvm::enumerate(parameters)) {
    const Type type = parameter.getType();
    // Only a checked kernel is sure to have its locations in its key.
    const auto name = reports.check_bounds ? dyn_cast<NameLoc>(parameter.getLoc()) : nullptr;
    const auto promise = kernel.getArgAttrOfType<IntegerAttr>(index, "tt.divisibility");
    const auto divisor = promise ? promise.getValue().trySExtValue().value_or(1) : 1;
    binary.parameters.push_back({.type = dtype_of(tt::pointee_of(type)),
                                 .is_pointer = isa<tt::PointerType>(type),
                                 .divisibility = std::max<std::int64_t>(divisor, 1),
                                 .name = name ? name.getName().str() : ""});
  }
  return binary;
}

}  // namespace gems::compiler
