// A row that is cut into parts is passed over twice: for the parts' totals, and then for the rest.

#include "ops/common/fold.h"

namespace gems::ops {
namespace {

using tl::Value;
using tl::Values;

/// Without `y`, it writes its part's total. With `y`, it starts from the totals of earlier parts.
void scan_rows(const Tiles& tiles, const Part& part, const Sources& input,
               const std::optional<Strided>& y, const std::optional<Strided>& totals,
               tl::Const<Combine> combine, tl::Const<DType> type) {
  const Rows rows(tiles, part);
  const auto x = [&](const Tile& tile) { return input.at(tile)[0]; };
  const Value own = tl::program_id(1).to(tl::index_type());
  if (!y) {
    if (totals)
      tl::store(rows.pointers(*totals) + own * part.stride, rows.fold(combine, type, x),
                rows.inside);
    return;
  }
  const Scalar identity = identity_of(combine, type);
  RunningSum before{rows.each(identity, type), rows.each(0, type)};
  const auto advance = [&](const Value& step) {
    if (combine == Combine::sum) {
      before.add(step);
      return;
    }
    before.total *= step;
  };
  if (totals) {
    for (const Value& earlier : tl::range(0, own, 1, before.carried())) {
      advance(tl::load(rows.pointers(*totals) + earlier * part.stride, rows.inside));
    }
  }
  const auto combiner = [&](const Values& a, const Values& b) {
    return Values{combined(combine, a[0], b[0])};
  };
  const auto scan_tile = [&](const Tile& tile) {
    const Values terms{tl::where(tile.inside, x(tile), identity)};
    const Value running = tl::scan(terms, rows.axis(), combiner)[0];
    tile.store(*y, combined(combine, before.total, running));
    // The last of `running`, so that a product which has come to 0 or infinity goes on from there.
    const Value is_last = tile.lane == tiles.block.columns - 1;
    advance(rows.upright(tl::sum(tl::where(is_last, running, 0), rows.axis())));
  };
  rows.pass(scan_tile, before.carried());
}

}  // namespace

void scan(const Call& call, const tl::Launcher& launcher, const Tensor& out, const Input& input,
          DimSet dims, Combine combine) {
  const Tensor& x = *input.source.tensor();
  Tiling tiling = Tiling::of_rows(call, {&x, &out}, dims, Order::row_major);
  Cut cut(call, tiling);
  const Inputs inputs{input};
  const auto launch = [&](std::size_t y_slot) {
    launcher.launch(kernel_of(call.op, "scan_rows", scan_rows), {tiling.row_blocks(), cut.parts},
                    tiling, cut.argument(), Sources::Given{inputs, tiling, 0}, tiling[y_slot],
                    tiling[2], combine, input.type);
  };
  if (cut.parts == 1) {
    launch(1);
    return;
  }

  const Tensor totals = cut.results(launcher, x, dims, input.type);
  Dims of_one = totals.shape();
  for (std::size_t dim = 0; dim < of_one.size(); ++dim) of_one[dim] = dims[dim] ? 1 : of_one[dim];
  const Tensor of_first_part = totals.as_strided(of_one, totals.strides());
  const Block block = tiling.block;
  tiling = Tiling::of_rows(call, {&x, &out, &of_first_part}, dims, Order::row_major);
  tiling.block = block;
  tiling.tensors[2] = &totals;
  constexpr std::size_t kNoTensor = 3;
  launch(kNoTensor);
  launch(1);
}

}  // namespace gems::ops
