#include "runtime/compiler/transforms/tile_builder.h"

namespace gems::compiler {

using namespace mlir;

namespace {

RankedTensorType with_shape(Value tile, ArrayRef<std::int64_t> shape) {
  return RankedTensorType::get(shape, getElementTypeOrSelf(tile));
}

}  // namespace

Value TileBuilder::reshape(Value tile, Shape shape) {
  return tt::ReshapeOp::create(*this, with_shape(tile, shape), tile);
}

Value TileBuilder::broadcast(Value tile, Shape shape) {
  return tt::BroadcastOp::create(*this, with_shape(tile, shape), tile);
}

Value TileBuilder::permute(Value tile, ArrayRef<int> order) {
  const auto shape = llvm::map_to_vector(order, [&](int dim) { return tt::shape_of(tile)[dim]; });
  return tt::TransOp::create(*this, with_shape(tile, shape), tile, order);
}

Value TileBuilder::transpose(Value tile) {
  auto order = llvm::to_vector(llvm::seq<int>(static_cast<int>(tt::shape_of(tile).size())));
  std::swap(order.back(), order[order.size() - 2]);
  return permute(tile, order);
}

Value TileBuilder::join(Value first, Value second) {
  auto shape = llvm::to_vector(tt::shape_of(first));
  shape.push_back(2);
  return tt::JoinOp::create(*this, with_shape(first, shape), first, second);
}

}  // namespace gems::compiler
