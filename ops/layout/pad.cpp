#include "ops/common/reference.h"
#include "ops/common/views.h"
#include "ops/layout/layout.h"

namespace gems::ops::layout {
namespace {

using tl::Value;

enum class Mode : std::uint8_t { constant, reflect, replicate, circular };

constexpr std::size_t kMostDims = kMaxTensors - 2;

struct Edge {
  Offsets coordinate;
  tl::Index before;
  tl::Index size;
  tl::Stride stride;

  using Fields = std::tuple<Offsets, tl::Index, tl::Index, tl::Stride>;
};

void pad(const Tiles& tiles, const Strided& out, const tl::Ptr& x, const Offsets& others,
         const std::vector<Edge>& edges, const Number& value, tl::Const<Mode> mode) {
  const Tile tile = Tile::own(tiles);
  Value pointers = x + tile.offset(others);
  Value is_there = tile.inside;
  for (const auto& [coordinate, before, size, stride] : edges) {
    Value place = tile.offset(coordinate) - before;
    switch (mode) {
      case Mode::constant: is_there &= (place >= 0) & (place < size); break;
      case Mode::reflect: place = size - 1 - tl::abs(size - 1 - tl::abs(place)); break;
      case Mode::replicate: place = tl::minimum(tl::maximum(place, 0), size - 1); break;
      case Mode::circular:
        place = tl::where(place < 0, place + size, tl::where(place < size, place, place - size));
    }
    pointers += place * stride;
  }
  tile.store(out, tl::load(pointers, is_there, value));
}

struct Padding {
  Tensor input;
  Mode mode;
  Scalar value;
  Dims shape;
  Dims before;  ///< For each dimension.

  explicit Padding(const Call& call)
      : input(call.tensor(0)),
        mode(static_cast<Mode>(
            word_at(call, 2, "mode", {"constant", "reflect", "replicate", "circular"}))),
        value(call.optional_number(3).value_or(0)),
        shape(input.shape()),
        before(shape.size(), 0) {
    const Dims pads = call.integers(1);
    if (pads.size() % 2 != 0 || pads.size() > 2 * std::min(shape.size(), kMostDims)) {
      refuse(call,
             "pad is {}, but must have two numbers for each of up to {} last dimensions of {}.",
             to_string(pads), std::min(shape.size(), kMostDims), to_string(input));
    }
    if (mode != Mode::constant && value.to_double() != 0)
      refuse(call, R"(Only the mode "constant" takes a value.)");
    require_fit(call, "value", value, input.dtype());
    for (std::size_t i = 0; i < pads.size() / 2; ++i)
      add(call, shape.size() - 1 - i, pads[2 * i], pads[2 * i + 1]);
  }

  void add(const Call& call, std::size_t dim, std::int64_t front, std::int64_t back) {
    constexpr std::int64_t kLargest = std::int64_t{1} << 60;
    const auto cut = [](std::int64_t pad) { return std::max<std::int64_t>(-pad, 0); };
    const auto refuse_them = [&] {
      refuse(call, "Dimension {} of {} cannot be padded by {} and {} in the mode {}.", dim,
             to_string(call.tensor(0)), front, back, call.text(2));
    };
    if (std::min(front, back) < -kLargest || std::max(front, back) > kLargest ||
        shape[dim] + front + back < 0)
      refuse_them();
    const std::int64_t kept = shape[dim] - cut(front) - cut(back);
    const std::int64_t most = mode == Mode::reflect                      ? shape[dim] - 1
                              : mode == Mode::circular                   ? kept
                              : shape[dim] > 0 || mode == Mode::constant ? kLargest
                                                                         : 0;
    if (std::max(front, back) > most ||
        (kept < 0 && (mode == Mode::constant || mode == Mode::circular)))
      refuse_them();
    before[dim] = front;
    if (mode == Mode::circular) {  // Only what is kept goes round.
      input = input.slice(static_cast<std::int64_t>(dim), cut(front), cut(front) + kept);
      before[dim] += cut(front);
    }
    shape[dim] += front + back;
  }
};

Result prepare(const Call& call) {
  const Padding padding(call);
  Result result{padding.shape, padding.input.dtype()};
  if (padding.input.numel() == 0) result.filler = padding.value;
  return result;
}

void generic(const Call& call, const tl::Launcher& launcher) {
  const Padding p(call);
  DimSet padded;
  std::vector<Tensor> walks;
  for (std::size_t dim = 0; dim < p.shape.size(); ++dim) {
    padded[dim] = p.before[dim] != 0 || p.shape[dim] != p.input.shape()[dim];
    if (padded[dim]) walks.push_back(coordinates(p.shape, dim));
  }
  const Tensor others = offsets_without(p.input, p.shape, padded);
  Tensors tensors{call.out, &others};
  for (std::size_t i = 0; i < walks.size(); ++i) tensors.at(2 + i) = &walks[i];
  const Tiling tiling = Tiling::of_elements(call, tensors);
  std::vector<std::tuple<Tiling::Slot, std::int64_t, std::int64_t, std::int64_t>> edges;
  for (std::size_t dim = 0; dim < p.shape.size(); ++dim) {
    if (padded[dim])
      edges.emplace_back(tiling[2 + edges.size()], p.before[dim], p.input.shape()[dim],
                         p.input.strides()[dim]);
  }
  launch_on_tiles(call, launcher, "pad", pad, tiling, tiling[0], p.input, tiling[1], edges,
                  Number::Given(round_to(call.type, p.value), widened(call.type)), p.mode);
}

void reference(const Call& call) {
  const Padding p(call);
  set_each(*call.out, [&](Dims index) {
    for (std::size_t dim = 0; dim < index.size(); ++dim) {
      const std::int64_t size = p.input.shape()[dim];
      std::int64_t& place = index[dim] -= p.before[dim];
      if (place >= 0 && place < size) continue;
      if (p.mode == Mode::constant) return p.value;
      if (p.mode == Mode::reflect) place = place < 0 ? -place : 2 * (size - 1) - place;
      if (p.mode == Mode::replicate) place = place < 0 ? 0 : size - 1;
      if (p.mode == Mode::circular) place = (place + size) % size;
    }
    return element(p.input, index);
  });
}

}  // namespace

void define_pad(const Family& define) {
  define(
      {Schema(R"(pad(Tensor input, int[] pad, str mode="constant", Scalar? value=None) -> Tensor)"),
       R"(Adds so many elements before and after each dimension, from the last on; a negative number cuts. The other modes are "reflect", "replicate" and "circular".)",
       prepare, generic, reference});
}

}  // namespace gems::ops::layout
