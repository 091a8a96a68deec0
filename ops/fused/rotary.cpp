#include "ops/common/map.h"
#include "ops/common/reference.h"
#include "ops/common/verify.h"
#include "ops/common/views.h"
#include "ops/fused/fused.h"

namespace gems::ops::fused {
namespace {

using tl::Value;

/// `cos` or `sin`, in a kernel.
struct Table {
  tl::Ptr start;
  Offsets pair;
  tl::Stride by_position;

  using Fields = std::tuple<tl::Ptr, Offsets, tl::Stride>;
};

void rotate(const Tiles& tiles, const Strided& out_first, const Strided& out_second,
            const Strided& first, const Strided& second, const Sources& positions, const Table& cos,
            const Table& sin) {
  const Tile tile = Tile::own(tiles);
  const DType type = widened(first.start.type());
  const Value position = positions.at(tile)[0].to(tl::index_type());
  const auto load = [&](const Table& table) {
    return tl::load(table.start + tile.offset(table.pair) + position * table.by_position,
                    tile.inside)
        .to(type);
  };
  const Value x = tile.load(first).to(type);
  const Value y = tile.load(second).to(type);
  const Value c = load(cos);
  const Value s = load(sin);
  tile.store(out_first, x * c - y * s);
  tile.store(out_second, y * c + x * s);
}

Result prepare(const Call& call) {
  const Tensor& input = call.tensor(0);
  const Tensor& cos = call.tensor(1);
  const Tensor* positions = call.optional_tensor(3);
  require_real(call, "The input", input.dtype());
  require_rank(call, "The input", input, 3, kMaxRank);
  require_real(call, "cos", cos.dtype());
  require_rank(call, "cos", cos, 2, 2);
  require_type(call, "sin", call.tensor(2), cos.dtype());
  require_shape(call, "sin", call.tensor(2), cos.shape());
  if (2 * cos.shape()[1] > input.shape().back())
    refuse(call, "cos is {}, which turns more pairs than a head of {} has.", to_string(cos),
           to_string(input));
  if (positions) {
    require_indices(call, "position_ids", *positions);
    require_fit(call, "position_ids", *positions, leading(input, 2).shape());
  } else if (input.shape()[input.rank() - 3] > cos.shape()[0]) {
    refuse(call, "cos is {}, which has too few positions for {}.", to_string(cos),
           to_string(input));
  }
  return like(input);
}

void generic(const Call& call, const tl::Launcher& launcher) {
  const Tensor& input = call.tensor(0);
  const std::int64_t pairs = call.tensor(1).shape()[1];
  const std::int64_t depth = input.shape().back();
  assign(call, launcher, call.out->slice(-1, 2 * pairs, depth), input.slice(-1, 2 * pairs, depth));
  const auto half = [&](const Tensor& tensor, std::int64_t which) {
    return call.flag(4) ? tensor.slice(-1, which, 2 * pairs, 2)
                        : tensor.slice(-1, which * pairs, (which + 1) * pairs);
  };
  const std::array halves{half(*call.out, 0), half(*call.out, 1), half(input, 0), half(input, 1)};
  const Dims& shape = halves[0].shape();
  const Tensor* given = call.optional_tensor(3);
  const Tensor positions =
      given ? unsqueezed(*given, given->rank(), 2) : coordinates(shape, shape.size() - 3);
  const Tensor cos = offsets({pairs}, {call.tensor(1).strides()[1]});
  const Tensor sin = offsets({pairs}, {call.tensor(2).strides()[1]});
  const Tiling tiling = Tiling::of_elements(
      call, {halves.data(), &halves[1], &halves[2], &halves[3], &positions, &cos, &sin});
  const auto table = [&](std::size_t i) {
    return std::tuple<const Tensor&, Tiling::Slot, std::int64_t>(call.tensor(i), tiling[4 + i],
                                                                 call.tensor(i).strides()[0]);
  };
  launch_on_tiles(
      call, launcher, "rotate", rotate, tiling, tiling[0], tiling[1], tiling[2], tiling[3],
      Sources::Given{
          {given ? Input{positions, given->dtype()} : Input::index(positions)}, tiling, 4},
      table(1), table(2));
}

void reference(const Call& call) {
  const Tensor& input = call.tensor(0);
  const std::size_t last = input.shape().size() - 1;
  const std::int64_t pairs = call.tensor(1).shape()[1];
  for_each_line(input.shape(), DimSet().set(last), [&](const Line& head) {
    const Dims token = std::span(head.start()).first(last - 1);
    const std::int64_t position =
        call.optional_tensor(3) ? element(call.tensor(3), token).to_int() : token.back();
    head.for_each([&](const Dims& index) { set_element(*call.out, index, element(input, index)); });
    for (std::int64_t pair = 0; pair < pairs; ++pair) {
      const Dims first = moved(head.start(), last, call.flag(4) ? 2 * pair : pair);
      const Dims second = moved(first, last, first.back() + (call.flag(4) ? 1 : pairs));
      const Real x = real(input, first);
      const Real y = real(input, second);
      const Real cos = real(call.tensor(1), {position, pair});
      const Real sin = real(call.tensor(2), {position, pair});
      set_real(*call.out, first, x * cos - y * sin);
      set_real(*call.out, second, x * sin + y * cos);
    }
  });
}

void verify(const Call& call) {
  if (const Tensor* positions = call.optional_tensor(3))
    verify_range(call, "position_ids", *positions, Range::of_indices(call.tensor(1).shape()[0]));
}

}  // namespace

Operator rotary_operator() {
  return {.schema = Schema("rotary_embedding(Tensor input, Tensor cos, Tensor sin, Tensor? "
                           "position_ids=None, bool interleaved=False) -> Tensor"),
          .summary =
              "Turns pairs in each head of [..., tokens, heads, depth] by the angles [positions, "
              "pairs] of its token's position, which defaults to its index. "
              "A pair is `i` and `i + pairs`, or with `interleaved` two neighbours.",
          .prepare = prepare,
          .generic = generic,
          .reference = reference,
          .in_place = InPlace::on_first,
          .verify = verify};
}

}  // namespace gems::ops::fused
