#pragma once

#include <functional>
#include <optional>

#include "ops/common/tiles.h"

namespace gems::ops {

enum class Combine : std::uint8_t { sum, product, max, min };

/// What leaves a value of `type`, which has 32 bits or more, as it is.
Scalar identity_of(Combine combine, DType type);
/// NaN wins.
tl::Value combined(Combine combine, const tl::Value& a, const tl::Value& b);
/// A combiner that is quicker than `Combine::max`, but may drop a NaN.
tl::Values greater(const tl::Values& a, const tl::Values& b);

/// A sum whose error does not grow with the number of its terms: Kahan's.
struct RunningSum {
  tl::Value total;
  tl::Value excess = total;

  void add(const tl::Value& term);
  tl::Carried carried() { return {total, excess}; }
};

/// A kernel parameter that takes `Cut::argument`: which of a row's columns are a program's.
struct Part {
  tl::Index length;
  tl::Index stride;  ///< Between the parts' results.
  bool fits_one_tile;

  using Fields = std::tuple<tl::Index, tl::Index, bool>;
};

/// Few long rows are cut into parts. The cut depends on the shape alone, so a result is the same on
/// any number of threads.
struct Cut {
  std::int64_t length;
  std::int64_t parts = 1;
  std::int64_t stride = 0;
  bool fits_one_tile;

  /// No cut at all.
  explicit Cut(const Tiling& tiling);
  Cut(const Call& call, const Tiling& tiling);

  /// Memory for a result of each part of each row of `model`, which run along `dims`. The parts
  /// take the place of the first of those.
  Tensor results(const tl::Launcher& launcher, const Tensor& model, DimSet dims, DType type);
  auto argument() const { return std::tuple(length, stride, fits_one_tile); }
};

/// A program's block of rows, which it passes over as often as it needs. Rows that fit one tile
/// need no loop, and the compiler then keeps what is costly from one pass to the next.
class Rows : public RowBlock {
 public:
  using Expression = std::function<tl::Value(const Tile&)>;
  using Expressions = std::function<tl::Values(const Tile&)>;

  /// Whole rows.
  Rows(const Tiles& tiles, bool fit_one_tile);
  /// The part that the grid's second axis numbers.
  Rows(const Tiles& tiles, const Part& part);

  /// Calls `visit` with each tile, in order.
  void pass(const std::function<void(const Tile&)>& visit, const tl::Carried& carried = {}) const;

  // These give a tile with one column. They ignore what `of` gives outside the rows.

  /// The error does not grow with the number of tiles.
  tl::Value sum(DType type, const Expression& of) const;
  /// So many sums in one pass.
  tl::Values sums(DType type, std::size_t count, const Expressions& of) const;
  tl::Value fold(Combine combine, DType type, const Expression& of) const;
  /// Quicker than `Combine::max`, but a row that holds a NaN may give any of its values.
  tl::Value peak(DType type, const Expression& of) const;

  /// Such a tile, with `value` for each row.
  tl::Value each(const tl::Operand& value, DType type) const;
  /// Makes such a tile of a reduction along `axis()`.
  tl::Value upright(const tl::Value& reduced) const { return tl::expand_dims(reduced, axis()); }
  int axis() const { return tiles.block.column_axis; }

 private:
  /// The columns from `begin` up to `end`. Both are at the edges of tiles, or of the row.
  struct Range {
    tl::Value begin;
    tl::Value end;
  };

  Tile only_tile() const { return {*this, tl::full({}, 0, tl::index_type())}; }
  tl::Value fold_with(const tl::Combiner& combine, Scalar identity, DType type,
                      const Expression& of) const;

  /// Without one, the rows fit one tile.
  std::optional<Range> range_;
};

/// Narrows the blocks of rows that lie side by side, where there would be too few programs to share
/// among threads. For rows that cannot be `Cut`.
Tiling with_enough_blocks(Tiling tiling);

/// Launches `body` once for each block of rows. Its first parameter takes the tiling, and its
/// second whether they fit one tile.
template <class... Parameters>
void launch_on_rows(const Call& call, const tl::Launcher& launcher, std::string_view name,
                    void (*body)(Parameters...), const Tiling& tiling, const auto&... arguments) {
  const Tiling shared = with_enough_blocks(tiling);
  launcher.launch(kernel_of(call.op, name, body), {shared.row_blocks()}, shared,
                  tiling.column_blocks() == 1, arguments...);
}

}  // namespace gems::ops
