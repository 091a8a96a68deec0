#include "runtime/compiler/reports/report_builder.h"

#include <mlir/Dialect/SCF/IR/SCF.h>

namespace gems::compiler {

using namespace mlir;

namespace {

Type tile_of(Type element, ArrayRef<std::int64_t> shape) {
  return shape.empty() ? element : RankedTensorType::get(shape, element);
}

}  // namespace

Value ReportBuilder::splat(Value scalar, Shape shape) {
  return shape.empty() ? scalar : op<tt::SplatOp>(tile_of(scalar.getType(), shape), scalar);
}

Value ReportBuilder::lane_numbers(Shape shape, Shape whole) {
  const Type i32 = getI32Type();
  Value numbers = splat(word(0), shape);
  for (const auto [dim, size] : llvm::enumerate(shape)) {
    if (size == 1) continue;
    Value steps = op<tt::MakeRangeOp>(tile_of(i32, size), 0, static_cast<std::uint32_t>(size));
    steps = mul(steps, ShapedType::getNumElements(whole.drop_front(dim + 1)));
    SmallVector<std::int64_t> line(shape.size(), 1);
    line[dim] = size;
    if (shape.size() > 1) steps = reshape(steps, line);
    if (Shape(line) != shape) steps = broadcast(steps, shape);
    numbers = add(numbers, steps);
  }
  return numbers;
}

Value ReportBuilder::least(Value tile) {
  if (!tt::is_tile(tile)) return tile;
  const Type element = getElementTypeOrSelf(tile);
  // The longest axis first, which leaves the least to keep.
  SmallVector<std::int64_t> rest(tt::shape_of(tile));
  const auto axis = static_cast<std::uint32_t>(llvm::max_element(rest) - rest.begin());
  rest.erase(rest.begin() + axis);
  auto fold = tt::ReduceOp::create(*this, TypeRange{tile_of(element, rest)}, tile, axis);
  {
    const InsertionGuard guard(*this);
    Block* pair = createBlock(&fold.getCombiner(), {}, {element, element}, {getLoc(), getLoc()});
    tt::ReduceReturnOp::create(*this,
                               op<arith::MinUIOp>(pair->getArgument(0), pair->getArgument(1)));
  }
  return least(fold->getResult(0));
}

Value ReportBuilder::pointer_to(Type element, Value pointer, std::int64_t bytes) {
  const Value moved = op<tt::AddPtrOp>(pointer.getType(), pointer, word(bytes));
  return cast<tt::BitcastOp>(moved, getType<tt::PointerType>(element, 1));
}

Value ReportBuilder::load(Value pointer, bool is_volatile) {
  return op<tt::LoadOp>(tt::pointee_of(pointer.getType()), pointer, Value(), Value(), is_volatile);
}

void ReportBuilder::store(Value pointer, Value value) {
  tt::StoreOp::create(*this, pointer, value, Value());
}

Value ReportBuilder::atomic(tt::Update update, Value pointer, Value value) {
  return op<tt::AtomicRMWOp>(value.getType(), update, tt::Ordering::k_acq_rel, tt::Scope::k_gpu,
                             pointer, value, Value());
}

void ReportBuilder::when(Value condition, Body then, Body otherwise) {
  auto choice =
      scf::IfOp::create(*this, condition, /*withElseRegion=*/static_cast<bool>(otherwise));
  const InsertionGuard guard(*this);
  setInsertionPointToStart(choice.thenBlock());
  then();
  if (!otherwise) return;
  setInsertionPointToStart(choice.elseBlock());
  otherwise();
}

void ReportBuilder::spin_while(function_ref<Value()> condition) {
  auto loop = scf::WhileOp::create(*this, TypeRange(), ValueRange());
  const InsertionGuard guard(*this);
  createBlock(&loop.getBefore());
  scf::ConditionOp::create(*this, condition(), ValueRange());
  createBlock(&loop.getAfter());
  scf::YieldOp::create(*this);
}

}  // namespace gems::compiler
