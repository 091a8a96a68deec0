#include "ops/common/rows.h"
#include "ops/common/types.h"
#include "ops/normalization/normalization.h"

namespace gems::ops::normalization {
namespace {

using tl::Value;

void softmax_rows(const Tiles& tiles, const Strided& x, const Strided& y,
                  tl::Const<bool> fit_one_tile) {
  const Rows rows(tiles, fit_one_tile);
  const DType type = widened(y.start.type());
  const auto input = [&](const Tile& tile) { return tile.load(x).to(y.start.type()).to(type); };
  const Value peak = rows.max(type, tl::Nan::ignore, input);
  const auto power = [&](const Tile& tile) { return tl::exp(input(tile) - peak); };
  const Value scale = 1 / rows.sum(type, power);
  rows.pass([&](const Tile& tile) { tile.store(y, power(tile) * scale); });
}

void norm_rows(const Tiles& tiles, const Strided& x, const Strided& y,
               const std::optional<Strided>& weight, const std::optional<Strided>& bias,
               const Value& eps, tl::Const<bool> centres, tl::Const<bool> fit_one_tile) {
  const Rows rows(tiles, fit_one_tile);
  const DType type = eps.type();
  const Value count = tiles.columns.count().to(type);
  const auto input = [&](const Tile& tile) { return tile.load(x).to(type); };
  // The mean of the squares less the square of the mean would cancel, so the first pass finds a
  // rough mean. The second finds its error, which is all the deviation that a constant row has.
  const Value zero = rows.each(0, type);
  const Value rough = centres ? rows.sum(type, input) / count : zero;
  const auto deviation = [&](const Tile& tile) { return input(tile) - rough; };
  std::vector<Rows::Expression> terms{
      [&](const Tile& tile) { return deviation(tile) * deviation(tile); }};
  if (centres) terms.emplace_back(deviation);
  const tl::Values sums = rows.sums(type, terms);
  const Value error = centres ? sums[1] / count : zero;
  const Value scale = tl::rsqrt(tl::abs(sums[0] / count - error * error) + eps);
  rows.pass([&](const Tile& tile) {
    const Value unit = (deviation(tile) - error) * scale;
    const Value gain = weight ? tile.load(*weight).to(type) : tl::full({}, 1, type);
    tile.store(y, bias ? tl::multiply_add(unit, gain, tile.load(*bias).to(type)) : unit * gain);
  });
}

}  // namespace

void softmax_generic(const Call& call, const tl::Launcher& launcher) {
  const Tiling tiling =
      Tiling::of_rows(call, {&call.tensor(0), call.out}, softmax_dims(call), Order::by_memory);
  launcher.launch(tl::Kernel(call.op, softmax_rows, tl::Overlap::lanewise), {tiling.row_blocks()},
                  tiling, tiling[0], tiling[1], tiling.column_blocks() == 1);
}

void norm_generic(const Norm& norm, const Call& call, const tl::Launcher& launcher) {
  const Tiling tiling = Tiling::of_rows(call, {&norm.input, call.out, norm.weight, norm.bias},
                                        norm.dims, Order::by_memory);
  const auto launch = [&](auto eps) {
    launcher.launch(tl::Kernel(call.op, norm_rows, tl::Overlap::lanewise), {tiling.row_blocks()},
                    tiling, tiling[0], tiling[1], tiling[2], tiling[3], eps, norm.centres,
                    tiling.column_blocks() == 1);
  };
  if (call.type == DType::f64) {
    launch(norm.eps);
  } else {
    launch(static_cast<float>(norm.eps));
  }
}

}  // namespace gems::ops::normalization
