// Most operators see their tensors as a table, and cut it into tiles. `Tiling` plans that for a
// launch; `Tiles`, `Strided` and `Tile` are what the kernel sees of the plan.
#pragma once

#include "ops/common/loops.h"
#include "runtime/core/shape.h"
#include "runtime/registry/operator.h"

namespace gems::ops {

/// The most elements in a tile. Every operator that uses a `Tiling` has this knob.
inline constexpr Knob kTileKnob{.name = "tile", .least = 64, .most = 65536};
/// How many programs keep the device busy. A reduction with fewer rows is cut into parts.
inline constexpr Knob kProgramsKnob{.name = "programs", .least = 1, .most = 16384};

/// What is compiled in of a tiling.
struct Block {
  std::int32_t rows;
  std::int32_t columns;
  /// A tile's axis for columns. It is 0 where a tensor is better read across its rows.
  std::int32_t column_axis = 1;
};

struct Tiling {
  Tensors tensors;
  Loops rows;
  Loops columns;
  Block block;

  /// For work on single elements. The first tensor has the whole shape, and is the one that is
  /// written.
  static Tiling of_elements(const Call& call, const Tensors& tensors);
  /// For work on whole rows of the first tensor, which run along the dimensions `dims`.
  static Tiling of_rows(const Call& call, const Tensors& tensors, DimSet dims, Order order);

  std::int64_t row_blocks() const { return blocks(count_of(rows), block.rows); }
  std::int64_t column_blocks() const { return blocks(count_of(columns), block.columns); }
  std::int64_t tiles() const { return row_blocks() * column_blocks(); }

  /// The argument for `Offsets`, for a `Strided`, and for an optional one.
  struct Slot {
    const Tiling* tiling;
    std::size_t index;

    explicit operator bool() const { return tiling->tensors[index] != nullptr; }
    Slot operator*() const { return *this; }
  };
  Slot operator[](std::size_t index) const { return {this, index}; }

 private:
  static std::int64_t blocks(std::int64_t count, std::int64_t size) {
    return count <= size ? 1 : ceil_div(count, size);
  }
};

/// A kernel parameter that takes a `Tiling`.
struct Tiles {
  Space rows;
  Space columns;
  Block block;
};

/// A kernel parameter that takes only the strides of one tensor of a tiling, which may be a
/// placeholder.
struct Offsets {
  Strides by_row;
  Strides by_column;
};

/// A kernel parameter that takes one tensor of a tiling.
struct Strided {
  tl::Value start;
  Offsets offsets;
};

/// The rows of one block, as a tile with one column.
class RowBlock {
 public:
  RowBlock(const Tiles& tiles, const tl::Value& number);

  /// Where each row starts.
  tl::Value pointers(const Strided& tensor) const;

  // For a tensor that has one element for each row.
  tl::Value load(const Strided& tensor) const { return tl::load(pointers(tensor), inside); }
  void store(const std::optional<Strided>& tensor, const tl::Operand& value) const;

  const Tiles& tiles;
  const tl::Value row;
  const tl::Value inside;
};

/// A block of rows, from one column on.
class Tile {
 public:
  Tile(const RowBlock& rows, const tl::Value& first_column);
  /// This program's, in a grid of `Tiling::tiles`.
  static Tile own(const Tiles& tiles);

  tl::Value offset(const Offsets& offsets) const;
  tl::Value pointers(const Strided& tensor) const;
  tl::Value load(const Strided& tensor, const tl::Operand& outside = 0) const;
  void store(const Strided& tensor, const tl::Operand& value) const;
  /// A tile of this shape.
  tl::Value full(const tl::Operand& value, tl::Type type) const {
    return tl::full(inside.shape(), value, type);
  }

  const RowBlock rows;
  const tl::Value first_column;
  const tl::Value lane;  ///< The i32 column, counted from the first.
  const tl::Value column;
  const tl::Value inside;
};

/// A kernel of the operator `op`. Bundles find its code by `name`, so the operator's other kernels
/// must have other names, and this one needs a new one, such as "take/2", once the code of an
/// earlier release could no longer stand in for it. docs/bundles.md says when that is.
template <class... Parameters>
tl::Kernel<Parameters...> kernel_of(std::string_view op, std::string_view name,
                                    void (*body)(Parameters...),
                                    tl::Overlap overlap = tl::Overlap::lanewise) {
  return {tl::detail::BuiltinName{op, name}, body, overlap};
}

/// Launches `body`, whose first parameter takes the tiling, once for each tile.
template <class... Parameters>
void launch_on_tiles(const Call& call, const tl::Launcher& launcher, std::string_view name,
                     void (*body)(Parameters...), const Tiling& tiling, const auto&... arguments) {
  launcher.launch(kernel_of(call.op, name, body), {tiling.tiles()}, tiling, arguments...);
}

}  // namespace gems::ops

namespace gems::tl::detail {

template <>
struct Parameter<ops::Tiles> {
  static void bind(Binding& binding, const ops::Tiling& tiling) {
    Parameter<ops::Space>::bind(binding, tiling.rows);
    Parameter<ops::Space>::bind(binding, tiling.columns);
    Parameter<ops::Block>::bind(binding, tiling.block);
  }
  static ops::Tiles read(KeyReader& key) {
    return {Parameter<ops::Space>::read(key), Parameter<ops::Space>::read(key),
            Parameter<ops::Block>::read(key)};
  }
};

template <>
struct Parameter<ops::Offsets> {
  static void bind(Binding& binding, ops::Tiling::Slot slot) {
    Parameter<ops::Strides>::bind(binding, {&slot.tiling->rows, slot.index});
    Parameter<ops::Strides>::bind(binding, {&slot.tiling->columns, slot.index});
  }
  static ops::Offsets read(KeyReader& key) {
    return {Parameter<ops::Strides>::read(key), Parameter<ops::Strides>::read(key)};
  }
};

template <>
struct Parameter<ops::Strided> {
  static void bind(Binding& binding, ops::Tiling::Slot slot) {
    binding.add_tensor(*slot.tiling->tensors[slot.index]);
    Parameter<ops::Offsets>::bind(binding, slot);
  }
  static ops::Strided read(KeyReader& key) {
    return {key.argument(), Parameter<ops::Offsets>::read(key)};
  }
};

}  // namespace gems::tl::detail
