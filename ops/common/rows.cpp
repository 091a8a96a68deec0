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

tl::Values Rows::sums(DType type, const std::vector<Expression>& of) const {
  // All reductions come before any use of one, so that they share a loop.
  const auto sums_of = [&](const Tile& tile) {
    tl::Values sums;
    for (const Expression& term : of) {
      sums.push_back(tl::sum(tl::where(tile.inside, term(tile).to(type), 0), axis()));
    }
    for (Value& sum : sums) sum = upright(sum);
    return sums;
  };
  if (!range_) return sums_of(only_tile());

  // Kahan's summation. Integers, and a total that is not finite, have nothing to correct.
  tl::Values totals(of.size(), each(0, type));
  tl::Values excesses = totals;
  tl::Carried carried(totals.begin(), totals.end());
  carried.insert(carried.end(), excesses.begin(), excesses.end());
  const auto add = [&](const Tile& tile) {
    const tl::Values sums = sums_of(tile);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const Value term = sums[i] - excesses[i];
      const Value next = totals[i] + term;
      if (is_floating(type)) {
        excesses[i] = tl::where(tl::abs(next) < tl::inf, (next - totals[i]) - term, 0);
      }
      totals[i] = next;
    }
  };
  pass(add, carried);
  return totals;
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
