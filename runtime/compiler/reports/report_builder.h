#pragma once

#include "runtime/compiler/transforms/tile_builder.h"

namespace gems::compiler {

/// The TTIR that reports are made of. Whatever takes a tile also takes a scalar.
class ReportBuilder : public TileBuilder {
 public:
  using TileBuilder::TileBuilder;

  Value word(std::int64_t value) { return integer(getI32Type(), value); }
  Value splat(Value scalar, Shape shape);
  /// `Op`, to another element type.
  template <class Op>
  Value cast(Value value, Type element) {
    const Type type = tt::shaped_like(value.getType(), element);
    return type == value.getType() ? value : op<Op>(type, value);
  }

  /// Each lane's place in row-major order, in the tile `whole` to which `shape` broadcasts.
  Value lane_numbers(Shape shape, Shape whole);
  /// The least of all lanes, as unsigned numbers.
  Value least(Value tile);

  /// `pointer` moved by some bytes, to `element`s.
  Value pointer_to(Type element, Value pointer, std::int64_t bytes);
  Value load(Value pointer, bool is_volatile = false);
  void store(Value pointer, Value value);
  /// Gives what the memory held.
  Value atomic(tt::Update update, Value pointer, Value value);

  using Body = llvm::function_ref<void()>;
  void when(Value condition, Body then, Body otherwise = nullptr);
  /// Evaluates `condition` until it is false.
  void spin_while(llvm::function_ref<Value()> condition);
};

}  // namespace gems::compiler
