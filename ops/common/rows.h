#pragma once

#include <functional>
#include <optional>

#include "ops/common/tiles.h"

namespace gems::ops {

/// A program's block of rows, which it passes over as often as it needs. Rows that fit one tile
/// need no loop, and the compiler then keeps what is costly from one pass to the next.
class Rows : public RowBlock {
 public:
  using Expression = std::function<tl::Value(const Tile&)>;

  /// The columns from `begin` up to `end`. Both are at the edges of tiles, or of the row.
  struct Range {
    tl::Value begin;
    tl::Value end;
  };

  /// Without a range, the rows fit one tile.
  Rows(const Tiles& tiles, std::optional<Range> range)
      : RowBlock(tiles, tl::program_id(0)), range_(std::move(range)) {}
  /// Whole rows.
  Rows(const Tiles& tiles, bool fit_one_tile);

  /// Calls `visit` with each tile, in order.
  void pass(const std::function<void(const Tile&)>& visit, const tl::Carried& carried = {}) const;

  // These give a tile with one column. They ignore what `of` gives outside the rows.

  /// The error does not grow with the number of tiles.
  tl::Value sum(DType type, const Expression& of) const { return sums(type, {of})[0]; }
  /// Several sums in one pass.
  tl::Values sums(DType type, const std::vector<Expression>& of) const;
  /// With `Nan::ignore`, a row that holds a NaN may give any of its values, or the lowest.
  tl::Value max(DType type, tl::Nan nan, const Expression& of) const;

  /// Such a tile, with `value` for each row.
  tl::Value each(const tl::Operand& value, DType type) const;
  /// Makes such a tile of a reduction along `axis()`.
  tl::Value upright(const tl::Value& reduced) const { return tl::expand_dims(reduced, axis()); }
  int axis() const { return tiles.block.column_axis; }

 private:
  Tile only_tile() const { return {*this, tl::full({}, 0, tl::index_type())}; }

  std::optional<Range> range_;
};

/// What no value of `type` is below. The type has 32 bits or more.
Scalar lowest_of(DType type);

}  // namespace gems::ops
