#include "ops/common/rows.h"

namespace gems::ops {

using tl::Value;
using tl::Values;

Scalar identity_of(Combine combine, DType type) {
  if (combine == Combine::sum || combine == Combine::product)
    return combine == Combine::sum ? 0 : 1;
  if (is_floating(type)) return combine == Combine::max ? -tl::inf : tl::inf;
  const std::int64_t highest = type == DType::i64 ? INT64_MAX : INT32_MAX;
  return combine == Combine::max ? -highest - 1 : highest;
}

Value combined(Combine combine, const Value& a, const Value& b) {
  switch (combine) {
    case Combine::sum: return a + b;
    case Combine::product: return a * b;
    case Combine::max: return tl::maximum(a, b, tl::Nan::propagate);
    case Combine::min: break;
  }
  return tl::minimum(a, b, tl::Nan::propagate);
}

Values greater(const Values& a, const Values& b) { return {tl::where(a[0] > b[0], a[0], b[0])}; }

void RunningSum::add(const Value& term) {
  const Value corrected = term - excess;
  const Value next = total + corrected;
  // Integers, and a total that is not finite, have nothing to correct.
  if (is_floating(total.type())) {
    excess = tl::where(tl::abs(next) < tl::inf, (next - total) - corrected, 0);
  }
  total = next;
}

Cut::Cut(const Tiling& tiling)
    : length(count_of(tiling.columns)), fits_one_tile(tiling.column_blocks() == 1) {}

Cut::Cut(const Call& call, const Tiling& tiling) : Cut(tiling) {
  constexpr std::int64_t kSmallestPart = 32768;
  constexpr std::int64_t kShortestPart = 128;  // Each row of a part is stored, and read again.
  const Block& block = tiling.block;
  const std::int64_t wanted = ceil_div(call.tuning(kProgramsKnob.name, 64), tiling.row_blocks());
  const std::int64_t tiles =
      std::max({ceil_div(tiling.column_blocks(), wanted),
                kSmallestPart / block.rows / block.columns, kShortestPart / block.columns});
  parts = ceil_div(length, tiles * block.columns);
  length = std::min(length, tiles * block.columns);
}

Tensor Cut::results(const tl::Launcher& launcher, const Tensor& model, DimSet dims, DType type) {
  Dims shape = model.shape();
  std::size_t first = 0;
  for (std::size_t dim = shape.size(); dim-- > 0;) {
    if (dims[dim]) shape[first = dim] = 1;
  }
  shape[first] = parts;
  Tensor memory = launcher.temporary(shape, type);
  stride = memory.strides()[first];
  return memory;
}

Tiling with_enough_blocks(Tiling tiling) {
  constexpr std::int64_t kEnough = 4;
  constexpr std::int32_t kNarrowest = 256;  // Memory is slow to give shorter stretches.
  Block& block = tiling.block;
  while (block.column_axis == 0 && block.rows > kNarrowest && tiling.row_blocks() < kEnough) {
    block.rows /= 2;
  }
  return tiling;
}

Rows::Rows(const Tiles& tiles, bool fit_one_tile) : RowBlock(tiles, tl::program_id(0)) {
  if (!fit_one_tile) range_ = {tl::full({}, 0, tl::index_type()), tiles.columns.count()};
}

Rows::Rows(const Tiles& tiles, const Part& part) : RowBlock(tiles, tl::program_id(0)) {
  if (part.fits_one_tile) return;
  const Value begin = tl::program_id(1).to(tl::index_type()) * part.length;
  range_ = {begin, begin + tl::minimum(part.length, tiles.columns.count() - begin)};
}

void Rows::pass(const std::function<void(const Tile&)>& visit, const tl::Carried& carried) const {
  if (!range_) {
    visit(only_tile());
    return;
  }
  for (const Value& first : tl::range(range_->begin, range_->end, tiles.block.columns, carried)) {
    visit(Tile(*this, first));
  }
}

Value Rows::sum(DType type, const Expression& of) const {
  return sums(type, 1, [&](const Tile& tile) { return Values{of(tile)}; })[0];
}

Values Rows::sums(DType type, std::size_t count, const Expressions& of) const {
  // All reductions come before any use of one, so that they share a loop.
  const auto sums_of = [&](const Tile& tile) {
    Values sums = of(tile);
    for (Value& sum : sums) sum = tl::sum(tl::where(tile.inside, sum.to(type), 0), axis());
    for (Value& sum : sums) sum = upright(sum);
    return sums;
  };
  if (!range_) return sums_of(only_tile());

  std::vector<RunningSum> running(count, {each(0, type)});
  tl::Carried carried;
  for (RunningSum& sum : running) std::ranges::copy(sum.carried(), std::back_inserter(carried));
  const auto add = [&](const Tile& tile) {
    const Values sums = sums_of(tile);
    for (std::size_t i = 0; i < count; ++i) running[i].add(sums[i]);
  };
  pass(add, carried);
  Values totals;
  for (const RunningSum& sum : running) totals.push_back(sum.total);
  return totals;
}

Value Rows::fold(Combine combine, DType type, const Expression& of) const {
  if (combine == Combine::sum) return sum(type, of);
  return fold_with(
      [&](const Values& a, const Values& b) { return Values{combined(combine, a[0], b[0])}; },
      identity_of(combine, type), type, of);
}

Value Rows::peak(DType type, const Expression& of) const {
  return fold_with(greater, identity_of(Combine::max, type), type, of);
}

Value Rows::fold_with(const tl::Combiner& combine, Scalar identity, DType type,
                      const Expression& of) const {
  const auto fold_of = [&](const Tile& tile) {
    return upright(
        tl::reduce({tl::where(tile.inside, of(tile).to(type), identity)}, axis(), combine)[0]);
  };
  if (!range_) return fold_of(only_tile());
  Value total = each(identity, type);
  pass([&](const Tile& tile) { total = combine({fold_of(tile)}, {total})[0]; }, {total});
  return total;
}

Value Rows::each(const tl::Operand& value, DType type) const {
  return tl::full(row.shape(), value, type);
}

}  // namespace gems::ops
