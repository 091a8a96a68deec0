// A convolution and both its gradients are one matrix product, of which one factor is read from the
// image block by block. Nothing is ever unfolded in memory.

#include <numeric>

#include "ops/common/map.h"
#include "ops/common/matrix.h"
#include "ops/common/views.h"
#include "ops/vision/vision.h"

namespace gems::ops::vision {
namespace {

using tl::Value;

/// How an offset or a coordinate moves with the group, and with the product's row, column and term.
struct Walk {
  Strides by_group, by_i, by_j, by_k;

  using Fields = std::tuple<Strides, Strides, Strides, Strides>;
};

/// A coordinate in the image, which is padded with zeros.
struct Bound {
  tl::Index origin;
  tl::Index size;
  Walk walk;

  using Fields = std::tuple<tl::Index, tl::Index, Walk>;
};

/// The loops of the pixels or of the taps. The filter's own sizes are compiled in, since dividing
/// by a constant is far cheaper.
struct Extents {
  std::vector<std::int64_t> fixed;
  std::vector<tl::Index> others;

  using Fields = std::tuple<std::vector<std::int64_t>, std::vector<tl::Index>>;

  static std::tuple<Dims, Dims> of(const Loops& loops, bool are_taps) {
    Dims fixed;
    Dims others;
    for (const Loop& loop : loops)
      (are_taps && &loop != &loops.back() ? fixed : others).push_back(loop.size);
    return {fixed, others};
  }

  Space space() const {
    Space space;
    for (const std::int64_t size : fixed)
      space.sizes.push_back(tl::full({}, size, tl::index_type()));
    space.sizes.insert(space.sizes.end(), others.begin(), others.end());
    return space;
  }
};

/// A tensor in which the loops of the pixels, or of the taps, are fewer than in the image.
struct Plain {
  tl::Ptr start;
  Strides by_group, by_i;
  Space own;
  Strides by_own;

  using Fields = std::tuple<tl::Ptr, Strides, Strides, Space, Strides>;
};

/// How the result is dealt out. `i` counts its features, and `j` its pixels or taps.
struct Deal {
  Blocks blocks;
  std::optional<tl::Index> row_step, column_step;
  bool has_image_first;  ///< Then `j` runs down the product, and vectors run along the features.

  using Fields = std::tuple<Blocks, std::optional<tl::Index>, std::optional<tl::Index>, bool>;
};

void correlate(const Space& groups, const Space& is, const Extents& of_js, const Extents& of_ks,
               const Plain& a, const tl::Ptr& image, const tl::Index& origin,
               const Walk& image_walk, const std::vector<Bound>& bounds, const Plain& c,
               const std::optional<tl::Ptr>& bias, const Walk& bias_walk, const Deal& deal) {
  const Space js = of_js.space();
  const Space ks = of_ks.space();
  const Blocks& blocks = deal.blocks;
  const bool turns = deal.has_image_first;
  Place place;
  const Span rows = place.next_span((turns ? js : is).count(), blocks.m, deal.row_step);
  const Span columns = place.next_span((turns ? is : js).count(), blocks.n, deal.column_step);
  const Value row = down_from(rows.first, blocks.m);
  const Value column = across_from(columns.first, blocks.n);
  const Value& i = turns ? column : row;
  const Value& j = turns ? row : column;
  const Value has_i = i < (turns ? columns : rows).end;
  const Value has_j = j < (turns ? rows : columns).end;
  const Value group = place.rest();
  const auto at_i = [&](const Strides& by_group, const Strides& by_i) {
    return groups.offset(group, by_group) + is.offset(i, by_i);
  };
  const Value a_lines = a.start + at_i(a.by_group, a.by_i);
  const Value windows =
      image + (origin + groups.offset(group, image_walk.by_group)) + js.offset(j, image_walk.by_j);
  tl::Values starts;
  for (const Bound& bound : bounds) starts.push_back(bound.origin + js.offset(j, bound.walk.by_j));

  const DType type = widened(c.start.type());
  const Value terms = ks.count();
  Value total = blocks.product(terms, type, [&](const Value& first) {
    const Value across = across_from(first, blocks.k);
    const Value down = down_from(first, blocks.k);
    const Value& k = turns ? across : down;
    const Value& k_of_a = turns ? down : across;
    Value is_there = (k < terms) & has_j;
    for (std::size_t axis = 0; axis < bounds.size(); ++axis) {
      const Value coordinate = starts[axis] + ks.offset(k, bounds[axis].walk.by_k);
      is_there &= (coordinate >= 0) & (coordinate < bounds[axis].size);
    }
    const Value factor =
        tl::load(a_lines + a.own.offset(k_of_a, a.by_own), has_i & (k_of_a < terms));
    const Value pixels = tl::load(windows + ks.offset(k, image_walk.by_k), is_there);
    return turns ? std::pair(pixels.to(type), factor.to(type)) : std::pair(factor, pixels);
  });
  if (bias) total += tl::load(*bias + at_i(bias_walk.by_group, bias_walk.by_i), has_i).to(type);
  tl::store(c.start + at_i(c.by_group, c.by_i) + c.own.offset(j, c.by_own), total, has_i & has_j);
}

/// How far the windows reach beyond the image, before it and after it.
std::pair<std::int64_t, std::int64_t> overhang(const Convolution& convolution, const Tensor& filter,
                                               std::size_t i) {
  const Axis& axis = convolution.axes.at(i);
  const std::int64_t reach = (filter.shape()[3 + i] - 1) * axis.dilation;
  const std::int64_t first = std::min<std::int64_t>(reach, 0) - axis.padding;
  const std::int64_t last = (convolution.features.shape()[2 + i] - 1) * axis.stride +
                            std::max<std::int64_t>(reach, 0) - axis.padding;
  return {std::max<std::int64_t>(-first, 0),
          std::max<std::int64_t>(last + 1 - convolution.image.shape()[2 + i], 0)};
}

/// The CPU reads an image where it lies if that needs no masks and no conversion. So it gets a copy
/// with the zeros in it, unless that would be mostly zeros.
Convolution with_margins(Convolution convolution, const Tensor& filter, const Call& call,
                         const tl::Launcher& launcher) {
  const Tensor image = convolution.image;
  const auto [top, bottom] = overhang(convolution, filter, 0);
  const auto [left, right] = overhang(convolution, filter, 1);
  const Dims& inner = image.shape();
  const DType type = widened(image.dtype());
  const bool has_margins = top > 0 || bottom > 0 || left > 0 || right > 0;
  if ((!has_margins && type == image.dtype()) || std::max(top, bottom) > inner[2] ||
      std::max(left, right) > inner[3]) {
    return convolution;
  }
  convolution.image = launcher.temporary(
      {inner[0], inner[1], top + inner[2] + bottom, left + inner[3] + right}, type);
  if (has_margins) assign(call, launcher, convolution.image, 0);
  assign(call, launcher,
         convolution.image.slice(2, top, top + inner[2]).slice(3, left, left + inner[3]), image);
  convolution.axes[0].padding -= top;
  convolution.axes[1].padding -= left;
  return convolution;
}

/// A filter of one tap with a stride skips most pixels. A copy of the others, by channels, is a
/// plain matrix.
Convolution without_gaps(Convolution convolution, const Call& call, const tl::Launcher& launcher) {
  auto& [down, across] = convolution.axes;
  const Dims& x = convolution.image.shape();
  const Dims& y = convolution.features.shape();
  const Tensor pixels = convolution.image.slice(2, 0, (y[2] - 1) * down.stride + 1, down.stride)
                            .slice(3, 0, (y[3] - 1) * across.stride + 1, across.stride);
  const Tensor copy =
      launcher.temporary({x[1], x[0], y[2], y[3]}, widened(pixels.dtype())).transpose(0, 1);
  assign(call, launcher, copy, pixels);
  convolution.image = copy;
  down.stride = across.stride = 1;
  return convolution;
}

/// `filter` is [groups, O / groups, C / groups, KH, KW]. Padding and dilation may be negative.
void launch(const Convolution& given, const Tensor& filter, const Call& call,
            const tl::Launcher& launcher) {
  const bool finds_filter = given.finds == Convolution::Finds::filter;
  const bool has_image_first = is_for_cpu(call) && filter.shape()[1] >= 8;
  const auto is_plain = [&](std::size_t i) {
    return filter.shape()[3 + i] == 1 && given.axes.at(i).padding == 0;
  };
  const bool has_gaps = is_plain(0) && is_plain(1) && given.axes[1].stride > 1;
  const Convolution convolution = !has_image_first ? given
                                  : has_gaps       ? without_gaps(given, call, launcher)
                                                   : with_margins(given, filter, call, launcher);
  // The dimensions are the group, the feature, the channel, the tap's two, the image, and the
  // pixel's two.
  constexpr DimSet kTaps = 0b00011100;
  constexpr DimSet kPixels = 0b11100000;
  const Tensor& image = convolution.image;
  const Tensor& features = convolution.features;
  const auto& [down, across] = convolution.axes;
  const Dims& f = filter.shape();
  const Dims& y = features.strides();
  const Dims& x = image.strides();
  const Dims shape{
      f[0], f[1], f[2], f[3], f[4], features.shape()[0], features.shape()[2], features.shape()[3]};
  const std::int64_t bias_step = convolution.bias ? convolution.bias->strides()[0] : 0;
  const std::array walks{
      Tensor::placeholder(shape, DType::u8),
      padded_to(filter, shape.size()),
      offsets(shape, {f[1] * y[1], y[1], 0, 0, 0, y[0], y[2], y[3]}),
      offsets(shape, {f[2] * x[1], 0, x[1], down.dilation * x[2], across.dilation * x[3], x[0],
                      down.stride * x[2], across.stride * x[3]}),
      offsets(shape, {f[1] * bias_step, bias_step, 0, 0, 0, 0, 0, 0}),
      offsets(shape, {0, 0, 0, down.dilation, 0, 0, down.stride, 0}),
      offsets(shape, {0, 0, 0, 0, across.dilation, 0, 0, across.stride})};
  enum : std::uint8_t { of_filter = 1, of_features, of_image, of_bias, of_coordinates };

  // A coordinate that never leaves the image needs no check, and must not keep loops apart.
  Tensors tensors{};
  for (std::size_t slot = 0; slot < of_coordinates; ++slot) tensors[slot] = &walks.at(slot);
  for (std::size_t i = 0; i < 2; ++i) {
    if (overhang(convolution, filter, i) != std::pair<std::int64_t, std::int64_t>())
      tensors[of_coordinates + i] = &walks.at(of_coordinates + i);
  }
  const auto loops_of = [&](DimSet dims, const Tensors& moving) {
    Loops found = loops_over(shape, dims, moving, Order::row_major);
    if (found.empty()) found.push_back({.size = 1});
    return found;
  };
  const auto loops = [&](DimSet dims) { return loops_of(dims, tensors); };
  const Loops groups = loops(0b01);
  const Loops is = loops(0b10);
  const Loops js = loops(finds_filter ? kTaps : kPixels);
  const Loops ks = loops(finds_filter ? kPixels : kTaps);
  const auto walk = [&](std::size_t slot) {
    return std::tuple(StridesOf{&groups, slot}, StridesOf{&is, slot}, StridesOf{&js, slot},
                      StridesOf{&ks, slot});
  };
  std::vector<std::tuple<std::int64_t, std::int64_t, decltype(walk(0))>> bounds;
  for (std::size_t i = 0; i < 2; ++i) {
    if (tensors[of_coordinates + i])
      bounds.emplace_back(-convolution.axes.at(i).padding, image.shape()[2 + i],
                          walk(of_coordinates + i));
  }

  const Loops taps = loops_of(kTaps, {&walks[of_filter]});
  const Loops pixels = loops_of(kPixels, {&walks[of_features]});
  const auto plain = [&](bool is_filter) {
    const std::size_t slot = is_filter ? of_filter : of_features;
    const Loops& own = is_filter ? taps : pixels;
    return std::tuple<const Tensor&, StridesOf, StridesOf, const Loops&, StridesOf>(
        is_filter ? filter : features, {&groups, slot}, {&is, slot}, own, {&own, 0});
  };

  Division::Problem problem{image.dtype(), f[0],         count_of(is),
                            count_of(js),  count_of(ks), has_image_first};
  if (has_image_first) std::swap(problem.m, problem.n);
  const Division division(call, problem);
  launcher.launch(kernel_of(call.op, "correlate", correlate), {division.programs}, groups, is,
                  Extents::of(js, finds_filter), Extents::of(ks, !finds_filter),
                  plain(!finds_filter), image, -down.padding * x[2] - across.padding * x[3],
                  walk(of_image), bounds, plain(finds_filter), convolution.bias, walk(of_bias),
                  std::tuple(division.blocks, division.rows, division.columns, has_image_first));
}

/// The pixels that are `phase` after a multiple of the stride meet every so many taps of the
/// filter. So their gradient is a plain convolution of the features' with those, and no product is
/// wasted.
struct Phase {
  std::int64_t first_tap = 0;
  std::int64_t tap_step;
  Axis axis;

  Phase(const Axis& of, std::int64_t phase)
      : tap_step(of.stride / std::gcd(of.stride, of.dilation)) {
    const auto distance = [&] { return phase + of.padding - first_tap * of.dilation; };
    while (first_tap < of.kernel && distance() % of.stride != 0) ++first_tap;
    axis = {.padding = -distance() / of.stride, .dilation = -of.dilation * tap_step / of.stride};
  }
};

}  // namespace

void convolve_generic(const Convolution& convolution, const Call& call,
                      const tl::Launcher& launcher) {
  const Tensor filter = split(convolution.filter, 0, convolution.groups);
  if (convolution.finds != Convolution::Finds::image) {
    launch(convolution, filter, call, launcher);
    return;
  }

  const auto& [down, across] = convolution.axes;
  for (std::int64_t row = 0; row < std::min(down.stride, down.size); ++row) {
    for (std::int64_t column = 0; column < std::min(across.stride, across.size); ++column) {
      const Phase h(down, row);
      const Phase w(across, column);
      const Tensor pixels = convolution.image.slice(2, row, down.size, down.stride)
                                .slice(3, column, across.size, across.stride);
      const Tensor taps = filter.transpose(1, 2)
                              .slice(3, h.first_tap, down.kernel, h.tap_step)
                              .slice(4, w.first_tap, across.kernel, w.tap_step);
      if (taps.numel() == 0) {
        assign(call, launcher, pixels, 0);
      } else {
        launch({Convolution::Finds::features,
                convolution.features,
                taps,
                pixels,
                nullptr,
                convolution.groups,
                {h.axis, w.axis}},
               taps, call, launcher);
      }
    }
  }
}

}  // namespace gems::ops::vision
