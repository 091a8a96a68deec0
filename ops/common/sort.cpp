// A merge sort in which each element finds its own place: in a short run by counting, and then in
// each merge by a search in the other run. What falls beyond the wanted length is dropped at once.

#include "ops/common/sort.h"

#include "ops/common/checks.h"
#include "ops/common/views.h"

namespace gems::ops {
namespace {

using tl::Value;

constexpr std::int64_t kFirstRun = 32;

/// Rows whose elements a kernel chooses itself.
struct Table {
  tl::Ptr start;
  Offsets rows;
  tl::Stride step;

  using Fields = std::tuple<tl::Ptr, Offsets, tl::Stride>;

  Value at(const Tile& tile, const Value& column) const {
    return start + tile.offset(rows) + column * step;
  }
};

struct Destination {
  std::optional<Table> values;
  std::optional<Table> positions;
  tl::Index held;  ///< How much of a run is kept.

  using Fields = std::tuple<std::optional<Table>, std::optional<Table>, tl::Index>;

  void put(const Tile& tile, const Value& run, const Value& rank, const Value& value,
           const Value& position, const Value& mask) const {
    const Value is_kept = mask & (rank < held);
    if (values) tl::store(values->at(tile, run * held + rank), value, is_kept);
    if (positions) tl::store(positions->at(tile, run * held + rank), position, is_kept);
  }
};

/// Whether `other` goes before `own`. Of equals, it does if it `was_earlier`.
Value precedes(const Value& other, const Value& own, const Value& was_earlier, bool descending) {
  const auto is_less = [](const Value& a, const Value& b) {
    const DType type = widened(a.type());
    // NOLINTNEXTLINE(misc-redundant-expression): a NaN is not equal to itself.
    return (a.to(type) == a.to(type)) & ~(a.to(type) >= b.to(type));
  };
  const Value& low = descending ? own : other;
  const Value& high = descending ? other : own;
  return tl::where(was_earlier, ~is_less(high, low), is_less(low, high));
}

void sort_runs(const Tiles& tiles, const Offsets& columns, const Table& from, const Destination& to,
               const tl::Index& length, tl::Const<bool> descending) {
  const Tile tile = Tile::own(tiles);
  const Value position = tile.offset(columns);
  const Value own = tl::load(from.at(tile, position), tile.inside);
  const Value run = position / kFirstRun;
  Value rank = tile.full(0, tl::i32);
  for (const Value& turn : tl::range(0, tl::minimum(length, kFirstRun), 1, {rank})) {
    const Value place = run * kFirstRun + turn;
    const Value is_there = tile.inside & (place < length);
    rank += is_there &
            precedes(tl::load(from.at(tile, place), is_there), own, place < position, descending);
  }
  to.put(tile, run, rank.to(tl::index_type()), own, position, tile.inside);
}

/// Each run stands for `span` of the row's `length` elements, and holds up to `held` of them.
void merge_runs(const Tiles& tiles, const Offsets& columns, const Table& from,
                const std::optional<Table>& positions, const Destination& to,
                const tl::Index& length, const tl::Index& span, const tl::Index& held,
                const tl::Index& steps, tl::Const<bool> descending) {
  const Tile tile = Tile::own(tiles);
  const auto size_of_run = [&](const Value& run) { return tl::minimum(length - run * span, held); };
  const Value slot = tile.offset(columns);
  const Value run = slot / held;
  const Value is_there = tile.inside & (slot % held < size_of_run(run));
  const Value own = tl::load(from.at(tile, slot), is_there);
  const Value partner = run ^ 1;
  const Value ahead = count_early(
      from.at(tile, partner * held), size_of_run(partner), steps, is_there,
      [&](const Value& other) { return precedes(other, own, partner < run, descending); });
  to.put(tile, run / 2, slot % held + ahead, own,
         positions ? tl::load(positions->at(tile, slot), is_there) : slot, is_there);
}

/// Sorted runs, and where their elements came from.
struct Runs {
  std::optional<Tensor> values;
  std::optional<Tensor> positions;
  std::int64_t held;
};

/// One launch, with a lane for each element of `from`.
class Pass {
 public:
  Pass(const Call& call, const Tensor& from, const Tensor* from_positions, const Runs& to)
      : tables_{&from, from_positions, pointer_to(to.values), pointer_to(to.positions)}, to_(to) {
    const Dims& shape = from.shape();
    walks_.reserve(2 + tables_.size());
    Tensors tensors{&walks_.emplace_back(Tensor::placeholder(shape, DType::u8)),
                    &walks_.emplace_back(coordinates(shape, shape.size() - 1))};
    for (std::size_t i = 0; i < tables_.size(); ++i) {
      if (tables_[i])
        tensors[2 + i] = &walks_.emplace_back(
            offsets_without(*tables_[i], shape, DimSet().set(shape.size() - 1)));
    }
    tiling = Tiling::of_elements(call, tensors);
  }

  auto table(std::size_t i) const {
    using Given = std::tuple<const Tensor&, Tiling::Slot, std::int64_t>;
    return tables_[i]
               ? std::optional<Given>({*tables_[i], tiling[2 + i], tables_[i]->strides().back()})
               : std::nullopt;
  }
  auto destination() const { return std::tuple(table(2), table(3), to_.held); }

  Tiling tiling;

 private:
  std::array<const Tensor*, 4> tables_;
  const Runs& to_;
  std::vector<Tensor> walks_;
};

}  // namespace

void sort_rows(const Call& call, const tl::Launcher& launcher, const Tensor& input, bool descending,
               const Tensor* values, const Tensor* positions) {
  const std::int64_t length = input.shape().back();
  const std::int64_t wanted = (values ? values : positions)->shape().back();
  const auto room_for = [&](std::int64_t span) {
    Runs runs{.held = std::min(span, wanted)};
    Dims shape = input.shape();
    shape.back() = std::min(ceil_div(length, span) * runs.held, length);
    if (span < length) runs.values = launcher.temporary(shape, input.dtype());
    if (span < length && positions != nullptr)
      runs.positions = launcher.temporary(shape, length > INT32_MAX ? DType::i64 : DType::i32);
    if (span >= length && values != nullptr) runs.values = *values;
    if (span >= length && positions != nullptr) runs.positions = *positions;
    return runs;
  };
  // NOLINTBEGIN(bugprone-unchecked-optional-access): what is sorted always has values.
  Runs runs = room_for(kFirstRun);
  const Pass first(call, input, nullptr, runs);
  launch_on_tiles(call, launcher, "sort_runs", sort_runs, first.tiling, first.tiling[1],
                  *first.table(0), first.destination(), length, descending);
  for (std::int64_t span = kFirstRun; span < length; span *= 2) {
    Runs longer = room_for(2 * span);
    const Pass pass(call, *runs.values, pointer_to(runs.positions), longer);
    launch_on_tiles(call, launcher, "merge_runs", merge_runs, pass.tiling, pass.tiling[1],
                    *pass.table(0), pass.table(1), pass.destination(), length, span, runs.held,
                    search_steps(runs.held), descending);
    runs = std::move(longer);
  }
  // NOLINTEND(bugprone-unchecked-optional-access)
}

Value count_early(const Value& first, const Value& length, const Value& steps, const Value& mask,
                  const std::function<Value(const Value&)>& is_early) {
  Value found = tl::full(mask.shape(), 0, tl::index_type());
  for (const Value& step : tl::range(0, steps, 1, {found})) {
    const Value next = found + (1 << (steps - 1 - step));
    const Value is_there = mask & (next <= length);
    found = tl::where(is_there & is_early(tl::load(first + (next - 1), is_there)), next, found);
  }
  return found;
}

}  // namespace gems::ops
