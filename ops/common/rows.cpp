#include "ops/common/rows.h"

namespace gems::ops {

using tl::Value;

Rows::Rows(const Tiles& tiles, bool fit_one_tile) : Rows(tiles, std::nullopt) {
  if (!fit_one_tile) range_ = {tl::full({}, 0, tl::index_type()), tiles.columns.count()};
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
  const auto sum_of = [&](const Tile& tile) {
    return upright(tl::sum(tl::where(tile.inside, of(tile).to(type), 0), axis()));
  };
  if (!range_) return sum_of(only_tile());

  Value total = each(0, type);
  if (!is_floating(type)) {
    pass([&](const Tile& tile) { total += sum_of(tile); }, {total});
    return total;
  }
  // Kahan's summation. Once the total is not finite there is nothing to correct.
  Value excess = total;
  const auto add = [&](const Tile& tile) {
    const Value term = sum_of(tile) - excess;
    const Value next = total + term;
    excess = tl::where(tl::abs(next) < tl::inf, (next - total) - term, 0);
    total = next;
  };
  pass(add, {total, excess});
  return total;
}

Value Rows::max(DType type, tl::Nan nan, const Expression& of) const {
  const auto larger = [&](const tl::Values& a, const tl::Values& b) {
    // A plain comparison is the quickest, if it does not matter what a NaN does.
    return tl::Values{nan == tl::Nan::ignore ? tl::where(a[0] > b[0], a[0], b[0])
                                             : tl::maximum(a[0], b[0], nan)};
  };
  const auto max_of = [&](const Tile& tile) {
    const Value values = tl::where(tile.inside, of(tile).to(type), lowest_of(type));
    return upright(tl::reduce({values}, axis(), larger)[0]);
  };
  if (!range_) return max_of(only_tile());
  Value peak = each(lowest_of(type), type);
  pass([&](const Tile& tile) { peak = larger({max_of(tile)}, {peak})[0]; }, {peak});
  return peak;
}

Value Rows::each(const tl::Operand& value, DType type) const {
  return tl::full(row.shape(), value, type);
}

Scalar lowest_of(DType type) {
  if (is_floating(type)) return -tl::inf;
  return type == DType::i64 ? INT64_MIN : INT32_MIN;
}

}  // namespace gems::ops
