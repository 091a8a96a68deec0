#include "runtime/compiler/analysis/origin.h"

#include "runtime/compiler/analysis/view.h"
#include "runtime/compiler/dialect/tt.h"

namespace gems::compiler {

using namespace mlir;

Value origin_of(Value pointers) {
  while (Operation* op = pointers.getDefiningOp()) {
    if (!is_view(op) && !isa<tt::AddPtrOp, tt::BitcastOp>(op)) return {};
    pointers = op->getOperand(0);
  }
  Block* block = pointers.getParentBlock();
  return block->isEntryBlock() && isa<tt::FuncOp>(block->getParentOp()) ? pointers : Value();
}

}  // namespace gems::compiler
