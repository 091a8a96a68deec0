#include "ops/common/fold.h"

namespace gems::ops {
namespace {

using tl::Value;
using tl::Values;

/// What is compiled in of a `Fold`, besides its functions.
struct Plan {
  std::uint32_t term_count;
  Combine combine;
  DType type;
  bool finds;
  bool is_second;  ///< The inputs are the totals of parts.
};

/// Each row's best value and its first position, which is the column, or else the second term.
Values find_best(const Rows& rows, const Plan& plan, const Rows::Expressions& terms) {
  const Scalar worst = identity_of(plan.combine, plan.type);
  const bool is_max = plan.combine == Combine::max;
  Value peak = rows.each(worst, plan.type);
  Value position = rows.each(0, tl::i64);
  const auto search = [&](const Tile& tile) {
    const Values x = terms(tile);
    const Value values = tl::where(tile.inside, x[0], worst);
    const Value best =
        rows.upright((is_max ? tl::max : tl::min)(values, rows.axis(), tl::Nan::propagate));
    const Value hit = tile.inside & ((values == best) | (values != values));
    const Value candidates =
        plan.is_second ? tl::where(hit, x[1], INT64_MAX) : tl::where(hit, tile.lane, INT32_MAX);
    const Value first = rows.upright(tl::min(candidates, rows.axis()));
    const Value wins = (is_max ? best > peak : best < peak) | ((best != best) & (peak == peak));
    position = tl::where(wins, plan.is_second ? first : tile.first_column + first, position);
    peak = tl::where(wins, best, peak);
  };
  rows.pass(search, {peak, position});
  return {peak, position};
}

void fold_rows(const Tiles& tiles, const Part& part, const Sources& inputs, const Sources& extras,
               const std::vector<Strided>& outs, tl::Const<Function> of_inputs,
               tl::Const<Function> finish, tl::Const<Plan> plan) {
  const Rows rows(tiles, part);
  const auto terms = [&](const Tile& tile) { return of_inputs(inputs.at(tile)); };
  const auto first_term = [&](const Tile& tile) { return terms(tile)[0]; };
  Values totals = plan.finds ? find_best(rows, plan, terms)
                  : plan.combine == Combine::sum
                      ? rows.sums(plan.type, plan.term_count, terms)
                      : Values{rows.fold(plan.combine, plan.type, first_term)};
  Tiles one_column = tiles;
  one_column.block.columns = 1;
  const Tile results(RowBlock(one_column, tl::program_id(0)), tl::full({}, 0, tl::index_type()));
  std::ranges::copy(extras.at(results), std::back_inserter(totals));
  totals = finish(totals);
  const Value place = tl::program_id(1).to(tl::index_type()) * part.stride;
  for (std::size_t i = 0; i < outs.size(); ++i) {
    tl::store(rows.pointers(outs[i]) + place, totals[i], rows.inside);
  }
}

/// One launch.
struct Stage {
  const Fold& fold;
  const Outs& outs;
  Slots slots = {};
  std::size_t first_extra = 0;
  std::size_t first_out = 0;
  Tiling tiling;

  Stage(const Call& call, const Fold& fold, const Outs& outs) : fold(fold), outs(outs) {
    slots.add(fold.inputs);
    first_extra = slots.add(fold.extras);
    first_out = slots.add(outs);
    tiling = Tiling::of_rows(call, slots.tensors, fold.dims,
                             fold.finds ? Order::row_major : Order::by_memory);
  }

  void launch(const Call& call, const tl::Launcher& launcher, const Cut& cut,
              bool is_second) const {
    const Plan plan{static_cast<std::uint32_t>(fold.term_count), fold.combine, fold.inputs[0].type,
                    fold.finds, is_second};
    launcher.launch(kernel_of(call.op, "fold_rows", fold_rows), {tiling.row_blocks(), cut.parts},
                    tiling, cut.argument(), Sources::Given{fold.inputs, tiling, 0},
                    Sources::Given{fold.extras, tiling, first_extra},
                    slots_from(tiling, first_out, outs.size()), fold.terms, fold.finish, plan);
  }
};

}  // namespace

void fold(const Call& call, const tl::Launcher& launcher, const Outs& outs, const Fold& fold) {
  const Stage whole(call, fold, outs);
  Cut cut(call, whole.tiling);
  if (cut.parts == 1) {
    whole.launch(call, launcher, cut, /*is_second=*/false);
    return;
  }

  const Tensor& model = *fold.inputs[0].source.tensor();
  std::vector<Tensor> totals;
  std::vector<Tensor> of_first_part;
  while (totals.size() < (fold.finds ? 2 : fold.term_count)) {
    const DType type = fold.finds && !totals.empty() ? DType::i64 : fold.inputs[0].type;
    const Tensor& total = totals.emplace_back(cut.results(launcher, model, fold.dims, type));
    of_first_part.push_back(total.as_strided(outs[0]->shape(), total.strides()));
  }
  Fold first = fold;
  first.finish = kIdentity;
  first.extras.clear();
  Fold second = fold;
  second.terms = kIdentity;
  second.inputs.clear();
  Outs firsts;
  for (std::size_t i = 0; i < totals.size(); ++i) {
    firsts.push_back(&of_first_part[i]);
    second.inputs.push_back({totals[i], totals[i].dtype()});
  }

  Stage parts(call, first, firsts);
  parts.tiling.block = whole.tiling.block;
  // The tiling is that of the first part, but the kernel writes to them all.
  for (std::size_t i = 0; i < totals.size(); ++i)
    parts.tiling.tensors[parts.first_out + i] = &totals[i];
  parts.launch(call, launcher, cut, /*is_second=*/false);
  const Stage rest(call, second, outs);
  rest.launch(call, launcher, Cut(rest.tiling), /*is_second=*/true);
}

}  // namespace gems::ops
