#include "gems/tl/atomics.h"
#include "ops/common/map.h"
#include "ops/common/views.h"
#include "ops/indexing/indexing.h"
#include "runtime/core/settings.h"
#include "runtime/registry/router.h"

namespace gems::ops::indexing {
namespace {

using tl::Value;

struct Lookup {
  Strided indices;
  tl::Index size;
  tl::Stride stride;

  using Fields = std::tuple<Strided, tl::Index, tl::Stride>;
};

/// A selection of a tensor, in a kernel.
struct Chosen {
  tl::Ptr start;
  Offsets followed;
  std::vector<Lookup> lookups;
  /// The indices are the same along each row. They are read once, so the row is seen to be
  /// contiguous.
  bool by_rows;

  using Fields = std::tuple<tl::Ptr, Offsets, std::vector<Lookup>, bool>;

  Value pointers(const Tile& tile) const {
    Value pointers = start + tile.offset(followed);
    for (const auto& [indices, size, stride] : lookups) {
      const Value index =
          (by_rows ? tile.rows.load(indices) : tile.load(indices)).to(tl::index_type());
      pointers += tl::where(index < 0, index + size, index) * stride;
    }
    return pointers;
  }
};

void take(const Tiles& tiles, const Chosen& from, const Strided& out) {
  const Tile tile = Tile::own(tiles);
  tile.store(out, tl::load(from.pointers(tile), tile.inside));
}

enum class Mode : std::uint8_t { at_once, atomically, in_order };

/// In order, a program has some of the lanes that no two selected elements share, and goes through
/// the rest one by one. So the last value for a place wins, and sums are the same in every run.
void put(const Tiles& tiles, const Chosen& to, const Sources& terms, tl::Const<bool> adds,
         tl::Const<Mode> mode) {
  const auto write = [&](const Tile& tile) {
    const tl::Values x = terms.at(tile);
    const Value value = x.size() == 2 ? x[0] * x[1] : x[0];
    const Value pointers = to.pointers(tile);
    if (mode == Mode::atomically && adds) {
      tl::atomic_add(pointers, value, tile.inside, tl::Ordering::relaxed);
    } else if (mode == Mode::atomically) {
      tl::atomic_store(pointers, value, tile.inside, tl::Ordering::relaxed);
    } else {
      tl::store(pointers, adds ? tl::load(pointers, tile.inside).to(value.type()) + value : value,
                tile.inside);
    }
  };
  if (mode != Mode::in_order) {
    write(Tile::own(tiles));
    return;
  }
  const RowBlock rows(tiles, tl::program_id(0));
  for (const Value& column : tl::range(0, tiles.columns.count())) write(Tile(rows, column));
}

/// The places of a selection's tensors in a tiling, after the first two.
class Plan {
 public:
  Plan(const Tensor& tensor, const Selection& selection, const Tensor& first, const Tensor* second)
      : tensor_(tensor), selection_(selection), followed_(offsets_of(tensor, selection)) {
    tensors = {&first, second, &followed_};
    for (std::size_t i = 0; i < selection.choices.size(); ++i)
      tensors.at(3 + i) = &selection.choices[i].indices;
  }

  auto chosen(const Tiling& tiling) const {
    std::vector<std::tuple<Tiling::Slot, std::int64_t, std::int64_t>> lookups;
    bool by_rows = true;
    for (const auto& [indices, dim] : selection_.choices) {
      const std::size_t slot = 3 + lookups.size();
      by_rows &= std::ranges::all_of(tiling.columns,
                                     [&](const Loop& loop) { return loop.strides.at(slot) == 0; });
      lookups.emplace_back(tiling[slot], tensor_.shape()[dim], tensor_.strides()[dim]);
    }
    return std::tuple<const Tensor&, Tiling::Slot, decltype(lookups), bool>(tensor_, tiling[2],
                                                                            lookups, by_rows);
  }

  Tensors tensors;

 private:
  static Tensor offsets_of(const Tensor& tensor, const Selection& selection) {
    Dims strides(selection.shape.size(), 0);
    for (const auto& [dim, along] : selection.followers) strides[dim] = tensor.strides()[along];
    return offsets(selection.shape, strides);
  }

  const Tensor& tensor_;
  const Selection& selection_;
  Tensor followed_;
};

/// A GPU has too many threads to keep order, unless the options ask for it.
bool may_race(const Call& call, const Update& update, DType type) {
  const bool is_gpu = call.router != nullptr && call.router->target.is_gpu();
  return is_gpu && !settings().deterministic && (!update.adds || size_of(type) >= 4);
}

/// Those along which two selected elements may have one place.
DimSet shared_dims(const Selection& selection) {
  DimSet shared = DimSet().set();
  for (const Selection::Follower& follower : selection.followers) shared.reset(follower.dim);
  return shared;
}

void put_into(const Call& call, const tl::Launcher& launcher, const Update& update,
              const Tensor& target, bool is_contested = false) {
  const Selection& selection = update.selection;
  const Tensor whole = Tensor::placeholder(selection.shape, DType::u8);
  if (whole.numel() == 0) return;
  const Plan plan(target, selection, whole, pointer_to(update.values));
  const Mode mode = !may_race(call, update, target.dtype()) ? Mode::in_order
                    : update.adds || is_contested           ? Mode::atomically
                                                            : Mode::at_once;
  Tiling tiling = Tiling::of_elements(call, plan.tensors);
  if (mode == Mode::in_order) {
    tiling = Tiling::of_rows(call, plan.tensors, shared_dims(selection), Order::row_major);
    const std::int64_t lanes = count_of(tiling.rows);
    tiling.block = {.rows = lanes == 1    ? 1
                            : lanes <= 16 ? 16
                                          : 256,
                    .columns = 1,
                    .column_axis = 0};
  }

  const DType type = update.adds ? widened(target.dtype()) : target.dtype();
  Inputs terms;
  if (update.values) terms.push_back({update.values, type});
  if (!update.values || update.factor.to_double() != 1) terms.push_back({update.factor, type});
  launcher.launch(kernel_of(call.op, "put", put, tl::Overlap::any),
                  {mode == Mode::in_order ? tiling.row_blocks() : tiling.tiles()}, tiling,
                  plan.chosen(tiling), Sources::Given{terms, tiling, 1}, update.adds, mode);
}

/// Terms come to their places one by one, so many of them need a wider type to stay accurate.
DType type_of_sums(const Call& call, const Selection& selection, DType type) {
  if (!is_floating(type)) return type;
  const std::int64_t few = type == DType::f32 ? 16 : 4096;
  const bool has_f64 = call.router != nullptr && call.router->target.capabilities.fp64;
  return has_f64 && count_in(selection.shape, shared_dims(selection)) > few ? DType::f64
                                                                            : widened(type);
}

/// Adds in another `type`, with time and memory for only the selected elements. Each of them has a
/// sum, and those that share a place all use that of one of them, their leader.
void add_by_leaders(const Call& call, const tl::Launcher& launcher, const Update& update,
                    const Tensor& target, DType type) {
  const Selection& selection = update.selection;
  const Tensor sums = launcher.temporary(selection.shape, type);
  take_generic(call, launcher, target, selection, sums);

  // Each writes its offset to its place in a table, and reads whose has stayed there.
  Selection places = selection;
  places.shape = Dims(selection.shape.size(), 1);
  for (const Selection::Choice& choice : selection.choices)
    broadcast_with(call.op, places.shape, choice.indices.shape());
  Dims table_shape = target.shape();
  for (const auto& [dim, along] : selection.followers) table_shape[along] = places.shape[dim];
  const DType offset_type = sums.numel() <= INT32_MAX ? DType::i32 : DType::i64;
  const Tensor table = launcher.temporary(table_shape, offset_type);
  const Tensor leaders = launcher.temporary(places.shape, offset_type);
  const Tensor own = offsets(places.shape, sums.strides());
  map(call, launcher, {&leaders}, {Input::index(own)}, kIdentity);
  put_into(call, launcher, {0, places, leaders}, table, /*is_contested=*/true);
  take_generic(call, launcher, table, places, leaders);

  Update among_sums = update;
  among_sums.selection = {selection.shape, {{leaders, 0}}};
  Dims shape{Extent(own).highest + 1};
  Dims strides{1};
  for (const Selection::Follower& follower : selection.followers) {
    if (places.shape[follower.dim] > 1) continue;
    among_sums.selection.followers.push_back({follower.dim, shape.size()});
    shape.push_back(selection.shape[follower.dim]);
    strides.push_back(sums.strides()[follower.dim]);
  }
  const Tensor by_offset = sums.as_strided(shape, strides);
  put_into(call, launcher, among_sums, by_offset);
  const Tensor totals = launcher.temporary(selection.shape, target.dtype());
  take_generic(call, launcher, by_offset, among_sums.selection, totals);
  put_into(call, launcher, {0, selection, totals}, target);
}

}  // namespace

void take_generic(const Call& call, const tl::Launcher& launcher, const Tensor& from,
                  const Selection& selection, const Tensor& out) {
  const Plan plan(from, selection, out, nullptr);
  const Tiling tiling = Tiling::of_elements(call, plan.tensors);
  launch_on_tiles(call, launcher, "take", take, tiling, plan.chosen(tiling), tiling[0]);
}

void put_generic(const Call& call, const tl::Launcher& launcher, const Update& update,
                 const Tensor& out) {
  const Selection& selection = update.selection;
  const std::int64_t selected = count_in(selection.shape, DimSet().set());
  const DType type =
      update.adds && selected > 0 ? type_of_sums(call, selection, out.dtype()) : out.dtype();
  if (type == out.dtype()) {
    assign(call, launcher, out, update.base);
    put_into(call, launcher, update, out);
  } else if (selected < out.numel() / 4) {
    assign(call, launcher, out, update.base);
    add_by_leaders(call, launcher, update, out, type);
  } else {
    const Tensor sums = launcher.temporary(out.shape(), type);
    assign(call, launcher, sums, update.base);
    put_into(call, launcher, update, sums);
    assign(call, launcher, out, sums);
  }
}

}  // namespace gems::ops::indexing
