#include "ops/common/map.h"

#include "ops/common/checks.h"
#include "runtime/core/elements.h"
#include "runtime/core/overlap.h"

namespace gems::ops {
namespace {

void apply(const Tiles& tiles, const std::vector<Strided>& outs, const Sources& inputs,
           tl::Const<Function> function, tl::Const<std::optional<DType>> result_type) {
  const Tile tile = Tile::own(tiles);
  const tl::Values results = function(inputs.at(tile));
  for (std::size_t i = 0; i < outs.size(); ++i) {
    tile.store(outs[i], result_type ? results[i].to(*result_type) : results[i]);
  }
}

}  // namespace

void map(const Call& call, const tl::Launcher& launcher, const Outs& outs, const Inputs& inputs,
         Function function, std::optional<DType> result_type) {
  Slots slots;
  slots.add(outs);
  const std::size_t first_input = slots.add(inputs);
  const Tiling tiling = Tiling::of_elements(call, slots.tensors);
  launch_on_tiles(call, launcher, "map", apply, tiling, slots_from(tiling, 0, outs.size()),
                  Sources::Given{inputs, tiling, first_input}, function, result_type);
}

void assign(const Call& call, const tl::Launcher& launcher, const Tensor& to,
            const Argument& from) {
  // Two placeholders may stand for different tensors.
  if (to.numel() == 0 || (to.data() && from.tensor() && is_same_view(to, *from.tensor()))) return;
  map(call, launcher, {&to}, {{from, to.dtype()}}, kIdentity);
}

std::size_t Slots::add(const Inputs& inputs) {
  const std::size_t first = used;
  for (const Input& input : inputs) {
    if (input.source.tensor()) add(input.source.tensor());
  }
  return first;
}

std::size_t Slots::add(const Outs& outs) {
  for (const Tensor* out : outs) add(out);
  return used - outs.size();
}

SmallVector<Tiling::Slot, 4> slots_from(const Tiling& tiling, std::size_t first,
                                        std::size_t count) {
  SmallVector<Tiling::Slot, 4> slots;
  while (slots.size() < count) slots.push_back(tiling[first + slots.size()]);
  return slots;
}

tl::Values Sources::at(const Tile& tile) const {
  tl::Values x;
  for (const auto& [from, rounded_to, type, kind] : sources_) {
    if (const auto* tensor = std::get_if<Strided>(&from)) {
      x.push_back(tile.load(*tensor).to(rounded_to).to(type));
    } else if (const auto* offsets = std::get_if<Offsets>(&from)) {
      x.push_back(tile.offset(*offsets));
    } else {
      const auto& number = std::get<tl::Value>(from);
      x.push_back(kind == Input::Kind::index ? number : number.to(type));
    }
  }
  return x;
}

}  // namespace gems::ops

namespace gems::tl::detail {

using ops::Input;

void Parameter<ops::Sources>::bind(Binding& binding, const ops::Sources::Given& given) {
  binding.add_length(given.inputs.size());
  std::size_t slot = given.first_slot;
  for (const Input& input : given.inputs) {
    const Scalar* number = input.source.number();
    const bool is_index = input.kind == Input::Kind::index;
    binding.add_constant(input.rounded_to);
    binding.add_constant(input.type);
    binding.add_constant(input.kind);
    binding.add_constant(number != nullptr);
    if (number != nullptr && is_index) {
      binding.add_index(number->to_int());
    } else if (number != nullptr) {
      binding.add_number(round_to(input.rounded_to, *number), ops::widened(input.type));
    } else if (is_index) {
      Parameter<ops::Offsets>::bind(binding, given.tiling[slot++]);
    } else {
      Parameter<ops::Strided>::bind(binding, given.tiling[slot++]);
    }
  }
}

ops::Sources Parameter<ops::Sources>::read(KeyReader& key) {
  ops::Sources inputs;
  for (auto left = key.length(); left > 0; --left) {
    const auto rounded_to = key.constant<DType>();
    const auto type = key.constant<DType>();
    const auto kind = key.constant<Input::Kind>();
    const auto add = [&](auto from) {
      inputs.sources_.push_back({std::move(from), rounded_to, type, kind});
    };
    if (key.constant<bool>()) {
      add(key.argument());
    } else if (kind == Input::Kind::index) {
      add(Parameter<ops::Offsets>::read(key));
    } else {
      add(Parameter<ops::Strided>::read(key));
    }
  }
  return inputs;
}

}  // namespace gems::tl::detail
