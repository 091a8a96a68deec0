#include "ops/common/reference.h"
#include "ops/common/verify.h"
#include "ops/common/views.h"
#include "ops/fused/fused.h"

namespace gems::ops::fused {
namespace {

using tl::Value;

void put_in_slots(const Tiles& tiles, const Strided& x, const Strided& slots, const tl::Ptr& cache,
                  const Offsets& within, const tl::Index& page, const tl::Stride& by_block,
                  const tl::Stride& by_place, tl::Const<bool> slot_for_each_row) {
  const Tile tile = Tile::own(tiles);
  const Value slot =
      (slot_for_each_row ? tile.rows.load(slots) : tile.load(slots)).to(tl::index_type());
  tl::store(cache + (slot / page * by_block + slot % page * by_place) + tile.offset(within),
            tile.load(x), tile.inside & (slot >= 0));
}

Results prepare(const Call& call) {
  const Tensor& slots = call.tensor(4);
  require_indices(call, "slot_mapping", slots);
  require_rank(call, "slot_mapping", slots, 1, 1);
  for (const auto& [i, name, cache_name] :
       {std::tuple(0, "key", "key_cache"), {1, "value", "value_cache"}}) {
    const Tensor& cache = call.tensor(2 + i);
    require_real(call, name, call.tensor(i).dtype());
    require_real(call, cache_name, cache.dtype());
    require_rank(call, cache_name, cache, 4, 4);
    if (cache.shape()[3] == 0)
      refuse(call, "{} is {}, whose depth is 0.", cache_name, to_string(cache));
    require_shape(call, cache_name, cache, moved(call.tensor(2).shape(), 3, cache.shape()[3]));
    require_shape(call, name, call.tensor(i), {slots.numel(), cache.shape()[2], cache.shape()[3]});
  }
  return {};
}

void generic(const Call& call, const tl::Launcher& launcher) {
  const Tensor slots = padded_to(call.tensor(4), 3);
  for (const std::size_t i : {0, 1}) {
    const Tensor& cache = call.tensor(2 + i);
    const Dims& strides = cache.strides();
    const Tensor within = offsets(call.tensor(i).shape(), {0, strides[2], strides[3]});
    const Tiling tiling = Tiling::of_elements(call, {&call.tensor(i), &slots, &within});
    launch_on_tiles(call, launcher, "put_in_slots", put_in_slots, tiling, tiling[0], tiling[1],
                    cache, tiling[2], cache.shape()[1], strides[0], strides[1],
                    tiling.columns[0].strides[1] == 0);
  }
}

void reference(const Call& call) {
  const std::int64_t page = call.tensor(2).shape()[1];
  for (const std::size_t i : {0, 1}) {
    for_each_index(call.tensor(i).shape(), [&](const Dims& index) {
      const std::int64_t slot = element(call.tensor(4), {index[0]}).to_int();
      if (slot >= 0)
        set_element(call.tensor(2 + i), {slot / page, slot % page, index[1], index[2]},
                    element(call.tensor(i), index));
    });
  }
}

}  // namespace

Operator cache_operator() {
  return {.schema = Schema("reshape_and_cache(Tensor key, Tensor value, Tensor(a!) key_cache, "
                           "Tensor(b!) value_cache, Tensor slot_mapping) -> ()"),
          .summary =
              "Writes each token of [tokens, heads, depth] to its slot in the caches of "
              "`paged_attention`, counted through their first two dimensions. The slot -1 is none.",
          .prepare = prepare,
          .generic = generic,
          .reference = reference,
          .verify = [](const Call& call) {
            verify_range(call, "slot_mapping", call.tensor(4),
                         {-1, leading(call.tensor(2), 2).numel() - 1});
          }};
}

}  // namespace gems::ops::fused
