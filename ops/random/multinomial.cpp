// With replacement, a uniform number is looked up in the running sum of the weights. Without, each
// class runs a race at its weight's speed, and the first to arrive are taken.

#include <cfloat>
#include <numeric>

#include "ops/common/fold.h"
#include "ops/common/sort.h"
#include "ops/common/verify.h"
#include "ops/common/views.h"
#include "ops/random/random.h"

namespace gems::ops::random {
namespace {

using tl::Value;
using tl::Values;

void look_up(const Tiles& tiles, const Strided& out, const Sources& stream, const tl::Ptr& sums,
             const Offsets& sums_row, const tl::Ptr& weights, const Offsets& weights_row,
             const tl::Stride& step, const tl::Index& count, const tl::Index& steps) {
  const Tile tile = Tile::own(tiles);
  const Value row = sums + tile.offset(sums_row);
  const Value total = tl::load(row + (count - 1), tile.inside);
  const Value target = uniform_from(words_of(stream.at(tile)), sums.type()) * total;
  Value found = count_early(row, count, steps, tile.inside,
                            [&](const Value& sum) { return (sum <= target) & (sum < total); });
  // Rounding can make the sum rise at a class of weight 0, which must never be drawn.
  const auto is_barred = [&] {
    const Value may_move = tile.inside & (found > 0);
    return may_move & (tl::load(weights + tile.offset(weights_row) + found * step, may_move) == 0);
  };
  tl::loop_while([&] { return tl::max(tl::max(is_barred().to(tl::i32))) > 0; }, {found},
                 [&] { found -= is_barred(); });
  tile.store(out, found);
}

Result prepare(const Call& call) {
  const Tensor& weights = call.tensor(0);
  require_real(call, "The input", weights.dtype());
  require_rank(call, "The input", weights, 1, 2);
  require_within(call, "num_samples", call.real(1), 1,
                 call.flag(2) ? INFINITY : static_cast<double>(weights.shape().back()));
  return {moved(weights.shape(), weights.rank() - 1, call.integer(1)), DType::i64, weights.dtype()};
}

void verify(const Call& call) {
  const Tensor& weights = call.tensor(0);
  verify_range(call, "input", weights, {0.0, weights.dtype() == DType::f64 ? DBL_MAX : FLT_MAX});
  if (const auto empty = first_stray(gems::call("any", weights, -1, true).front(), {1, 1})) {
    refuse(call, "Every weight in row {} is 0, so there is nothing to draw.", empty->index[0]);
  }
}

void generic(const Call& call, const tl::Launcher& launcher) {
  const Tensor& weights = call.tensor(0);
  const DType type = widened(call.type);
  const Tensor scratch = launcher.temporary(weights.shape(), type);
  if (!call.flag(2)) {
    draw(call, launcher, {&scratch}, {{weights, type}},
         {"race",
          [](const Values& x) { return x[0] / exponential_from(words_of(x), x[0].type()); }});
    sort_rows(call, launcher, scratch, /*descending=*/true, nullptr, call.out);
    return;
  }
  const DimSet classes = DimSet().set(weights.rank() - 1);
  scan(call, launcher, scratch, {weights, type}, classes);
  const Dims& shape = call.out->shape();
  const Tensor positions = Tensor::placeholder(shape, DType::u8);
  const Tensor sums_row = offsets_without(scratch, shape, classes);
  const Tensor weights_row = offsets_without(weights, shape, classes);
  const Tiling tiling = Tiling::of_elements(call, {call.out, &positions, &sums_row, &weights_row});
  const std::int64_t count = weights.shape().back();
  launch_on_tiles(call, launcher, "look_up", look_up, tiling, tiling[0],
                  Sources::Given{RandomStream(call).after({}, positions), tiling, 1}, scratch,
                  tiling[2], weights, tiling[3], weights.strides().back(), count,
                  search_steps(count));
}

void reference(const Call& call) {
  const RandomStream stream(call);
  const Tensor& weights = call.tensor(0);
  const std::int64_t count = weights.shape().back();
  const std::int64_t draws = call.integer(1);
  for (std::int64_t row = 0; row < weights.numel() / count; ++row) {
    std::vector<long double> keys(count);
    for (std::int64_t i = 0; i < count; ++i) {
      const long double weight = real(weights, {row, i}).value();
      keys[i] = call.flag(2) ? weight + (i > 0 ? keys[i - 1] : 0)
                             : weight / exponential_at(stream, row * count + i, call.type);
    }
    std::vector<std::int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    if (!call.flag(2))
      std::ranges::stable_sort(order, std::greater(), [&](std::int64_t i) { return keys[i]; });
    for (std::int64_t i = 0; i < draws; ++i) {
      const long double target = stream.uniform(row * draws + i, call.type) * keys.back();
      set_element(*call.out, {row, i},
                  call.flag(2) ? std::ranges::upper_bound(keys, target) - keys.begin() : order[i]);
    }
  }
}

}  // namespace

void define_multinomial(const Family& define) {
  define(
      {.schema = with_seed("multinomial(Tensor input, int num_samples, bool replacement=False, *"),
       .summary =
           "For each row of weights, so many i64 indices that are drawn in proportion to them.",
       .prepare = prepare,
       .generic = generic,
       .reference = reference,
       .settle = RandomStream::settle,
       .verify = verify});
}

}  // namespace gems::ops::random
