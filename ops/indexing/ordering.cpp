// The operators that rest on a sort.

#include <numeric>

#include "ops/common/map.h"
#include "ops/common/promotion.h"
#include "ops/common/reference.h"
#include "ops/common/sort.h"
#include "ops/common/views.h"
#include "ops/indexing/indexing.h"

namespace gems::ops::indexing {
namespace {

using tl::Value;

/// A call of sort or topk. `dim` and then the direction are at `position`.
struct Ordering {
  std::size_t dim;
  bool descending;

  Ordering(const Call& call, std::size_t position)
      : dim(dim_at(call, position, call.tensor(0))), descending(call.flag(position + 1)) {}

  Tensor as_rows(const Tensor& tensor) const {
    return padded_to(tensor, 1).transpose(static_cast<std::int64_t>(dim), -1);
  }
};

bool is_less(Scalar a, Scalar b) {
  if (a.dtype() != DType::f64) return a.to_int() < b.to_int();
  return std::isnan(b.to_double()) ? !std::isnan(a.to_double()) : a.to_double() < b.to_double();
}

void order_reference(const Ordering& order, const Call& call) {
  const Tensor input = padded_to(call.tensor(0), 1);
  for_each_line(input.shape(), DimSet().set(order.dim), [&](const Line& line) {
    const auto at = [&](std::int64_t position) { return moved(line.start(), order.dim, position); };
    std::vector<std::int64_t> positions(input.shape()[order.dim]);
    std::iota(positions.begin(), positions.end(), 0);
    std::ranges::stable_sort(
        positions,
        [&](Scalar a, Scalar b) { return order.descending ? is_less(b, a) : is_less(a, b); },
        [&](std::int64_t position) { return element(input, at(position)); });
    for (std::int64_t i = 0; i < padded_to(*call.out, 1).shape()[order.dim]; ++i) {
      set_element(call.out[0], at(i), element(input, at(positions[i])));
      set_element(call.out[1], at(i), positions[i]);
    }
  });
}

Operator ordering(std::string_view schema, std::string_view summary, std::size_t position) {
  const auto prepare = [=](const Call& call) {
    const Tensor& input = call.tensor(0);
    const Ordering order(call, position);
    Dims shape = input.shape();
    if (call.op == "topk") {
      require_within(call, "k", call.real(1), input.rank() == 0 ? 1 : 0,
                     static_cast<double>(order.as_rows(input).shape().back()));
      shape = moved(shape, order.dim, call.integer(1));
    }
    return Results{{shape, input.dtype()}, {shape, DType::i64}};
  };
  const auto generic = [=](const Call& call, const tl::Launcher& launcher) {
    const Ordering order(call, position);
    const Tensor values = order.as_rows(call.out[0]);
    const Tensor positions = order.as_rows(call.out[1]);
    sort_rows(call, launcher, order.as_rows(call.tensor(0)), order.descending, &values, &positions);
  };
  return {Schema(schema), summary, prepare, generic,
          [=](const Call& call) { order_reference(Ordering(call, position), call); }};
}

void look_up(const Tiles& tiles, const Strided& out, const Sources& elements, const tl::Ptr& sorted,
             const tl::Index& count, const tl::Index& steps, tl::Const<bool> inverts) {
  const Tile tile = Tile::own(tiles);
  const Value x = elements.at(tile)[0];
  const Value place = count_early(sorted, count, steps, tile.inside,
                                  [&](const Value& test) { return test.to(x.type()) < x; });
  const Value is_there = tile.inside & (place < count);
  tile.store(out, (is_there & (tl::load(sorted + place, is_there).to(x.type()) == x)) != inverts);
}

Result prepare_isin(const Call& call) {
  // Only their types meet.
  std::array<Argument, 2> operands{call.arguments[0], call.arguments[1]};
  const Tensor* tests = call.optional_tensor(1);
  const Tensor one_test = Tensor::placeholder(
      Dims(tests != nullptr && tests->rank() > 0 ? 1 : 0, 1), tests ? tests->dtype() : DType::u8);
  if (tests) operands[1] = one_test;
  const Tensor* elements = call.optional_tensor(0);
  Result result{elements ? elements->shape() : Dims(), DType::boolean,
                broadcast_and_promote(call, operands).dtype};
  require_number(call, "The input", result.works_in);
  if (tests != nullptr && tests->numel() == 0) result.filler = call.flag(3);
  return result;
}

void isin_generic(const Call& call, const tl::Launcher& launcher) {
  const Tensor* given = call.optional_tensor(1);
  const Tensor tests = launcher.temporary(given ? given->shape() : Dims(), call.type);
  const Tensor sorted = launcher.temporary({tests.numel()}, call.type);
  assign(call, launcher, tests, call.arguments[1]);
  sort_rows(call, launcher, tests.view(sorted.shape()), false, &sorted, nullptr);
  const Inputs elements{{call.arguments[0], widened(call.type), call.type}};
  const Tiling tiling = Tiling::of_elements(call, {call.out, call.optional_tensor(0)});
  launch_on_tiles(call, launcher, "look_up", look_up, tiling, tiling[0],
                  Sources::Given{elements, tiling, 1}, sorted, sorted.numel(),
                  search_steps(sorted.numel()), call.flag(3));
}

void isin_reference(const Call& call) {
  const auto at = [&](std::size_t i, const Dims& index) {
    return round_to(call.type,
                    call.optional_tensor(i) ? element(call.tensor(i), index) : call.number(i));
  };
  std::vector<Scalar> tests;
  for_each_index(call.optional_tensor(1) ? call.tensor(1).shape() : Dims(),
                 [&](const Dims& index) { tests.push_back(at(1, index)); });
  std::ranges::sort(tests, is_less);
  set_each(*call.out, [&](const Dims& index) {
    const Scalar x = at(0, index);
    return (!std::isnan(x.to_double()) && std::ranges::binary_search(tests, x, is_less)) !=
           call.flag(3);
  });
}

}  // namespace

void define_ordering(Registry& registry) {
  const Family define{registry, "indexing"};
  define(
      ordering("sort(Tensor input, int dim=-1, bool descending=False, *, bool stable=False) -> "
               "(Tensor values, Tensor indices)",
               "The elements in order along `dim`, and where they were. It is always stable, and "
               "NaN is the greatest.",
               1));
  define(
      ordering("topk(Tensor input, int k, int dim=-1, bool largest=True, bool sorted=True) -> "
               "(Tensor values, Tensor indices)",
               "The first `k` of `sort`. They are always in order.", 2));
  Family{registry, "logic"}({Schema("isin(Tensor|Scalar elements, Tensor|Scalar test_elements, *, "
                                    "bool assume_unique=False, bool invert=False) -> Tensor"),
                             "Whether each of `elements` equals any of `test_elements`.",
                             prepare_isin, isin_generic, isin_reference});
}

}  // namespace gems::ops::indexing
