// The rules of `tt` operations that their types in tt.td do not express.

#include "runtime/compiler/dialect/tt.h"

namespace gems::tt {

using namespace mlir;

namespace {

LogicalResult expect_shape(Operation* op, Value value, ArrayRef<std::int64_t> shape) {
  if (shape_of(value) == shape) return success();
  return op->emitOpError() << "gives the shape [" << shape << "], not " << value.getType();
}

template <class Terminator, class Op>
LogicalResult verify_combining(Op op, bool keeps_axis) {
  if (op.getSources().empty() || op.getSources().size() != op->getNumResults()) {
    return op.emitOpError("needs at least one source, and one result for each");
  }
  auto shape = llvm::to_vector(shape_of(op.getSources().front()));
  if (op.getAxis() >= shape.size()) return op.emitOpError("names an axis that its sources lack");
  if (!keeps_axis) shape.erase(shape.begin() + op.getAxis());

  SmallVector<Type> elements;
  for (auto [source, result] : llvm::zip(op.getSources(), op->getResults())) {
    elements.push_back(getElementTypeOrSelf(source));
    if (failed(expect_shape(op, result, shape))) return failure();
    if (getElementTypeOrSelf(result) != elements.back()) {
      return op.emitOpError("must give the element types of its sources");
    }
  }

  Block& body = op.getCombiner().front();
  if (!llvm::equal(body.getArgumentTypes(), llvm::concat<Type>(elements, elements)) ||
      !isa<Terminator>(body.back()) || !llvm::equal(body.back().getOperandTypes(), elements)) {
    return op.emitOpError("needs a combiner that takes each element type twice and gives it once");
  }
  return success();
}

}  // namespace

LogicalResult MakeRangeOp::verify() {
  return expect_shape(*this, getResult(), {getEndAttr().getInt() - getStartAttr().getInt()});
}

LogicalResult BroadcastOp::verify() {
  const auto from = shape_of(getSource());
  const auto to = shape_of(getResult());
  const auto stretches = [](std::int64_t a, std::int64_t b) { return a == b || a == 1; };
  if (std::ranges::equal(from, to, stretches)) return success();
  return emitOpError("may only stretch dimensions of size 1");
}

LogicalResult ExpandDimsOp::verify() {
  auto shape = llvm::to_vector(shape_of(getSource()));
  if (getAxis() > shape.size()) return emitOpError("names an axis that its result lacks");
  shape.insert(shape.begin() + getAxis(), 1);
  return expect_shape(*this, getResult(), shape);
}

LogicalResult TransOp::verify() {
  const auto from = shape_of(getSource());
  if (!std::ranges::is_permutation(getOrder(), llvm::to_vector(llvm::seq<int>(from.size())))) {
    return emitOpError("needs an order that names each dimension once");
  }
  return expect_shape(*this, getResult(),
                      llvm::map_to_vector(getOrder(), [&](int dim) { return from[dim]; }));
}

LogicalResult ReshapeOp::verify() {
  if (lanes_in(getSource()) == lanes_in(getResult())) return success();
  return emitOpError("must keep the number of elements");
}

LogicalResult BitcastOp::verify() {
  const auto bits = [](Value value) {
    const Type element = getElementTypeOrSelf(value);
    return isa<PointerType>(element) ? 0 : element.getIntOrFloatBitWidth();
  };
  if (bits(getSource()) == bits(getResult())) return success();
  return emitOpError("needs two pointers, or two numbers of one width");
}

LogicalResult AtomicRMWOp::verify() {
  const bool real = isa<FloatType>(getElementTypeOrSelf(getValue()));
  if (getUpdate() == Update::k_exch || real == (getUpdate() == Update::k_fadd)) return success();
  return emitOpError() << "cannot " << stringifyUpdate(getUpdate()) << " elements of type "
                       << getElementTypeOrSelf(getValue());
}

LogicalResult ReduceOp::verifyRegions() {
  return verify_combining<ReduceReturnOp>(*this, /*keeps_axis=*/false);
}

LogicalResult ScanOp::verifyRegions() {
  return verify_combining<ScanReturnOp>(*this, /*keeps_axis=*/true);
}

LogicalResult DotOp::verify() {
  const auto a = shape_of(getA());
  const auto b = shape_of(getB());
  if (a.size() != 2 || b.size() != 2 || a[1] != b[0]) {
    return emitOpError("needs an MxK and a KxN matrix");
  }
  const Type factor = getElementTypeOrSelf(getA());
  const Type sum = getElementTypeOrSelf(getC());
  if (factor != getElementTypeOrSelf(getB()) || isa<FloatType>(factor) != isa<FloatType>(sum) ||
      factor.getIntOrFloatBitWidth() > sum.getIntOrFloatBitWidth()) {
    return emitOpError("needs factors of one type, and a sum of the same kind that is as wide");
  }
  return expect_shape(*this, getResult(), {a[0], b[1]});
}

}  // namespace gems::tt
