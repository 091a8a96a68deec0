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

SmallVector<std::int64_t> shape_of_pairs(Value each) {
  auto shape = llvm::to_vector(shape_of(each));
  shape.push_back(2);
  return shape;
}

}  // namespace

LogicalResult ReturnOp::verify() {
  if (llvm::equal(getValues().getTypes(), getParentOp().getResultTypes())) return success();
  return emitOpError("must give the types that its function declares");
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection& table) {
  auto callee = table.lookupNearestSymbolFrom<FuncOp>(*this, getCalleeAttr());
  if (!callee || callee.isExternal()) return emitOpError("names no tt.func that has a body");
  if (llvm::equal(getValues().getTypes(), callee.getArgumentTypes()) &&
      llvm::equal(getResultTypes(), callee.getResultTypes())) {
    return success();
  }
  return emitOpError("does not fit its callee's type, ") << callee.getFunctionType();
}

LogicalResult PrintOp::verify() {
  if (getIsSigned().size() == getValues().size()) return success();
  return emitOpError("needs an entry in isSigned for each operand");
}

LogicalResult UnsplatOp::verify() {
  return lanes_in(getSource()) == 1 ? success() : emitOpError("needs a tile of one element");
}

LogicalResult CatOp::verify() {
  auto shape = llvm::to_vector(shape_of(getFirst()));
  if (!shape.empty()) shape[0] = std::min(shape[0], INT64_MAX / 2) * 2;
  return expect_shape(*this, getResult(), shape);
}

LogicalResult JoinOp::verify() {
  return expect_shape(*this, getResult(), shape_of_pairs(getFirst()));
}

LogicalResult SplitOp::verify() {
  if (shape_of(getSource()) == ArrayRef(shape_of_pairs(getFirst()))) return success();
  return emitOpError("needs a source with its results' shape, and a last dimension of 2");
}

LogicalResult GatherOp::verify() {
  auto shape = llvm::to_vector(shape_of(getSource()));
  const auto picked = shape_of(getIndices());
  if (shape.size() != picked.size() || getAxis() >= shape.size()) {
    return emitOpError("needs a source and indices of one rank, and an axis that they have");
  }
  shape[getAxis()] = picked[getAxis()];
  return expect_shape(*this, getResult(), shape);
}

LogicalResult MapOp::verifyRegions() {
  const auto fits = [&](TypeRange scalars, TypeRange tiles) {
    if (getPack() == 0 || scalars.size() != tiles.size() * getPack()) return false;
    return llvm::all_of(llvm::seq(scalars.size()), [&](std::size_t i) {
      return scalars[i] == getElementTypeOrSelf(tiles[i / getPack()]);
    });
  };
  bool is_valid = fits(getFunction().getArgumentTypes(), getOperandTypes());
  for (MapReturnOp last : getFunction().getOps<MapReturnOp>()) {
    is_valid = is_valid && fits(last.getOperandTypes(), getResultTypes());
  }
  if (is_valid) return success();
  return emitOpError("needs a function that takes and gives `pack` of each element type");
}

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
  if (a.size() < 2 || a.size() != b.size() || a.drop_back(2) != b.drop_back(2) ||
      a.back() != b[b.size() - 2]) {
    return emitOpError("needs an MxK and a KxN matrix, or equal batches of them");
  }
  const Type factor = getElementTypeOrSelf(getA());
  const Type sum = getElementTypeOrSelf(getC());
  const Type other = getElementTypeOrSelf(getB());
  const bool are_alike = factor == other || (is_fp8(factor) && is_fp8(other));
  if (!are_alike || is_fp8(sum) || isa<FloatType>(factor) != isa<FloatType>(sum) ||
      factor.getIntOrFloatBitWidth() > sum.getIntOrFloatBitWidth()) {
    return emitOpError("needs factors of one type, and a sum of the same kind that is as wide");
  }
  auto shape = llvm::to_vector(a);
  shape.back() = b.back();
  return expect_shape(*this, getResult(), shape);
}

}  // namespace gems::tt
