#include "ops/common/tiles.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace gems::ops {
namespace {

/// The elements of a tile: by default what is worth a program, and fits the first-level cache.
std::int32_t tile_size(const Call& call) {
  return static_cast<std::int32_t>(call.tuning(kTileKnob.name, 4096));
}

/// One element shares the kernel of many contiguous ones.
constexpr Loop kSingle = [] {
  Loop loop{.size = 1};
  loop.strides.fill(1);
  return loop;
}();

/// Only powers of two become block sizes, which bounds the number of kernels.
std::int32_t block_for(std::int64_t count, std::int64_t most) {
  return static_cast<std::int32_t>(
      std::bit_ceil<std::uint64_t>(std::clamp<std::int64_t>(count, 4, most)));
}

tl::Value lanes_along(int axis, std::int64_t size) {
  return tl::expand_dims(tl::arange(size), 1 - axis);
}

}  // namespace

Tiling Tiling::of_elements(const Call& call, const Tensors& tensors) {
  const std::int32_t tile = tile_size(call);
  Tiling tiling{.tensors = tensors,
                .rows = loops_over(tensors[0]->shape(), DimSet().set(), tensors, Order::by_memory),
                .block = {.rows = 1, .columns = tile}};
  Loops& rows = tiling.rows;
  const Loop inner = rows.empty() ? kSingle : take_innermost(rows);
  tiling.columns.push_back(inner);
  if (rows.empty()) return tiling;

  // An input that is contiguous in another loop is read along that one, and transposed.
  Loop* across = std::ranges::find_if(rows, [&](const Loop& loop) {
    return !std::ranges::equal(loop.strides, inner.strides, [](auto here, auto in_row) {
      return here != 1 || std::abs(in_row) <= 1;
    });
  });
  const bool transposes = across != rows.end();
  if (transposes) std::rotate(rows.begin(), across, across + 1);
  // A long row is one stream, which memory gives faster than pieces of several.
  const std::int32_t columns = inner.size <= 4                  ? 4
                               : transposes || inner.size <= 64 ? 64
                               : inner.size >= tile             ? tile
                                                                : std::min(tile, 1024);
  tiling.block = {.rows = tile / columns, .columns = columns};
  return tiling;
}

Tiling Tiling::of_rows(const Call& call, const Tensors& tensors, DimSet dims, Order order) {
  const Dims& shape = tensors[0]->shape();
  Tiling tiling{.tensors = tensors,
                .rows = loops_over(shape, ~dims, tensors, Order::by_memory),
                .columns = loops_over(shape, dims, tensors, order)};
  if (tiling.columns.empty()) tiling.columns.push_back(kSingle);
  const Loop& along = tiling.columns[0];
  const std::int64_t across = tiling.rows.empty() ? 0 : std::abs(tiling.rows[0].strides[0]);
  // Within a tile, sums are plain chains of additions. Short ones keep a long sum accurate.
  const std::int64_t length = count_of(tiling.columns);
  if (across != 0 && (across < std::abs(along.strides[0]) || along.size == 1)) {
    // Memory is quicker to read in long stretches.
    const std::int64_t tile = call.tuning(kTileKnob.name, 16384);
    tiling.block = {.rows = block_for(tiling.rows[0].size, tile / 16),
                    .columns = block_for(length, 16),
                    .column_axis = 0};
  } else {
    const std::int32_t tile = tile_size(call);
    const std::int32_t columns = block_for(length, length <= tile ? tile : std::min(tile, 1024));
    tiling.block = {.rows = std::max(512 / columns, 1), .columns = columns};
  }
  return tiling;
}

RowBlock::RowBlock(const Tiles& tiles, const tl::Value& number)
    : tiles(tiles),
      row(number.to(tl::index_type()) * tiles.block.rows +
          lanes_along(1 - tiles.block.column_axis, tiles.block.rows)),
      inside(row < tiles.rows.count()) {}

tl::Value RowBlock::pointers(const Strided& tensor) const {
  return tensor.start + tiles.rows.offset(row, tensor.offsets.by_row);
}

void RowBlock::store(const std::optional<Strided>& tensor, const tl::Operand& value) const {
  if (tensor) tl::store(pointers(*tensor), value, inside);
}

Tile::Tile(const RowBlock& rows, const tl::Value& first_column)
    : rows(rows),
      first_column(first_column),
      lane(lanes_along(rows.tiles.block.column_axis, rows.tiles.block.columns)),
      column(first_column + lane),
      inside(rows.inside & (column < rows.tiles.columns.count())) {}

Tile Tile::own(const Tiles& tiles) {
  tl::Value across = tl::program_id(0).to(tl::index_type());
  tl::Value down = tl::full({}, 0, tl::index_type());
  if (!tiles.rows.sizes.empty()) {
    const tl::Value blocks_in_row = (tiles.columns.count() - 1) / tiles.block.columns + 1;
    down = across / blocks_in_row;
    across = across % blocks_in_row;
  }
  return {RowBlock(tiles, down), across * tiles.block.columns};
}

tl::Value Tile::offset(const Offsets& offsets) const {
  const Tiles& tiles = rows.tiles;
  return tiles.rows.offset(rows.row, offsets.by_row) +
         tiles.columns.offset(column, offsets.by_column);
}

tl::Value Tile::load(const Strided& tensor, const tl::Operand& outside) const {
  return tl::load(pointers(tensor), inside, outside);
}

void Tile::store(const Strided& tensor, const tl::Operand& value) const {
  tl::store(pointers(tensor), value, inside);
}

tl::Value Tile::pointers(const Strided& tensor) const {
  return rows.pointers(tensor) + rows.tiles.columns.offset(column, tensor.offsets.by_column);
}

}  // namespace gems::ops
