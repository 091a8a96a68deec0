// Each lane walks its own window. Backward, each pixel walks the windows that cover it, so that
// nothing is added atomically; unless those are many, and each gives to only one of its pixels.

#include "ops/common/map.h"
#include "ops/common/rows.h"
#include "ops/common/views.h"
#include "ops/indexing/indexing.h"
#include "ops/vision/vision.h"

namespace gems::ops::vision {
namespace {

using tl::Index;
using tl::Value;
using Kind = Pooling::Kind;

/// An `Axis`, in a kernel.
struct Windows {
  Offsets coordinate;  ///< Of the element that a lane writes.
  Index size, count;
  Index turns;  ///< The most that a lane needs.
  std::int64_t extent, padding, stride, dilation;
  bool is_adaptive;
  bool is_narrow;    ///< The product of `size` and `count` fits i32, whose division is far cheaper.
  bool walks_image;  ///< Forward, since a window has more taps than the image has pixels.

  using Fields = std::tuple<Offsets, Index, Index, Index, std::int64_t, std::int64_t, std::int64_t,
                            std::int64_t, bool, bool, bool>;

  Value quotient(const Value& a, const Value& b) const {
    return is_narrow ? (a.to(tl::i32) / b.to(tl::i32)).to(tl::index_type()) : a / b;
  }
  Value begin(const Value& window) const {
    return is_adaptive ? quotient(window * size, count) : window * stride - padding;
  }
  Value end(const Value& window) const {
    return is_adaptive ? quotient((window + 1) * size + count - 1, count) : begin(window) + extent;
  }
  /// The first window that ends after it.
  Value first_over(const Value& pixel) const {
    return is_adaptive ? quotient(pixel * count, size)
                       : tl::maximum(pixel + padding - extent + stride, 0) / stride;
  }
  Value length(const Value& window, bool counts_padding) const {
    if (is_adaptive) return end(window) - begin(window);
    if (counts_padding) return tl::minimum(end(window), size + padding) - begin(window);
    return tl::minimum(end(window), size) - tl::maximum(begin(window), 0);
  }

  /// The turns of a walk forward, if the kernel is compiled for their number. Else 0.
  std::int64_t taps() const { return is_adaptive || walks_image ? 0 : (extent - 1) / dilation + 1; }

  /// Gives the pixel of a window, or the window of a pixel, that a lane has at a turn; and whether
  /// it has one.
  using Walk = std::function<std::pair<Value, Value>(const Value& turn)>;

  Walk walk(const Tile& tile, bool is_backward) const {
    const Value own = tile.offset(coordinate);
    if (is_backward) {
      return [this, own, first = first_over(own)](const Value& turn) {
        const Value window = first + turn;
        return std::pair(window, (window < count) & (begin(window) <= own));
      };
    }
    return [this, first = begin(own), last = end(own)](const Value& turn) {
      if (walks_image)
        return std::pair(turn, (first <= turn) & (turn < last) & ((turn - first) % dilation == 0));
      const Value pixel = first + turn * dilation;
      return std::pair(pixel, is_adaptive ? pixel < last : (pixel >= 0) & (pixel < size));
    };
  }
};

struct Plane {
  Windows down;
  Windows across;
  std::optional<Number> divisor;
  bool counts_padding;

  using Fields = std::tuple<Windows, Windows, std::optional<Number>, bool>;

  /// `visit` gets a row, a column and whether they count.
  void walk(const Tile& tile, bool is_backward, const tl::Carried& carried,
            const std::function<void(const Value&, const Value&, const Value&)>& visit) const {
    const Windows::Walk row_at = down.walk(tile, is_backward);
    const Windows::Walk column_at = across.walk(tile, is_backward);
    // With no loop, what is carried stays in registers.
    const auto is_short = [](const Windows& axis) { return axis.taps() > 0 && axis.taps() <= 3; };
    const bool unrolls = !is_backward && is_short(down) && is_short(across);
    const auto each_turn = [&](const Windows& axis, const auto& body) {
      if (unrolls) {
        for (int i = 0; i < axis.taps(); ++i) body(tl::full({}, i, tl::index_type()));
      } else {
        for (const Value& turn : tl::range(0, axis.turns, 1, carried)) body(turn);
      }
    };
    each_turn(down, [&](const Value& outer) {
      const auto [row, has_row] = row_at(outer);
      each_turn(across, [&](const Value& inner) {
        const auto [column, has_column] = column_at(inner);
        visit(row, column, tile.inside & has_row & has_column);
      });
    });
  }
  Value area(const Value& row, const Value& column, DType type) const {
    return divisor ? Value(*divisor)
                   : (down.length(row, counts_padding) * across.length(column, counts_padding))
                         .to(type);
  }
};

/// A tensor whose last two coordinates a kernel chooses itself.
struct Images {
  tl::Ptr start;
  Offsets image;
  tl::Stride by_row, by_column;

  using Fields = std::tuple<tl::Ptr, Offsets, tl::Stride, tl::Stride>;

  Value load(const Tile& tile, const Value& row, const Value& column, const Value& mask) const {
    return tl::load(start + tile.offset(image) + row * by_row + column * by_column, mask);
  }
};

void pool_max(const Tiles& tiles, const Plane& plane, const Images& x, const Strided& out,
              const std::optional<Strided>& indices) {
  const Tile tile = Tile::own(tiles);
  const DType type = widened(x.start.type());
  const Scalar least = identity_of(Combine::max, type);
  Value best = tile.full(least, type);
  Value place = tile.full(-1, tl::index_type());
  plane.walk(
      tile, false, {best, place}, [&](const Value& row, const Value& column, const Value& counts) {
        const Value value = tl::where(counts, x.load(tile, row, column, counts).to(type), least);
        const Value is_nan = value != value;  // NOLINT(misc-redundant-expression)
        const Value is_greater = value > best;
        // In this form, the next turn waits for only two instructions.
        best = tl::where(is_nan, value, tl::where(is_greater, value, best));
        place = tl::where(counts & (is_greater | is_nan | (place < 0)),
                          row * plane.across.size + column, place);
      });
  tile.store(out, best);
  if (indices) tile.store(*indices, place);
}

void pool_mean(const Tiles& tiles, const Plane& plane, const Images& x, const Strided& out) {
  const Tile tile = Tile::own(tiles);
  const DType type = widened(x.start.type());
  RunningSum sum{tile.full(0, type)};
  plane.walk(tile, false, sum.carried(),
             [&](const Value& row, const Value& column, const Value& counts) {
               sum.add(x.load(tile, row, column, counts).to(type));
             });
  tile.store(out, sum.total / plane.area(tile.offset(plane.down.coordinate),
                                         tile.offset(plane.across.coordinate), type));
}

void unpool(const Tiles& tiles, const Plane& plane, const Images& grad,
            const std::optional<Images>& indices, const Strided& out) {
  const Tile tile = Tile::own(tiles);
  const DType type = widened(grad.start.type());
  const Value own =
      tile.offset(plane.down.coordinate) * plane.across.size + tile.offset(plane.across.coordinate);
  RunningSum sum{tile.full(0, type)};
  plane.walk(tile, true, sum.carried(),
             [&](const Value& row, const Value& column, const Value& covers) {
               const Value counts =
                   indices ? covers & (indices->load(tile, row, column, covers) == own) : covers;
               const Value term = grad.load(tile, row, column, counts).to(type);
               sum.add(indices ? term : tl::where(counts, term / plane.area(row, column, type), 0));
             });
  tile.store(out, sum.total);
}

/// The most windows that cover one pixel.
std::int64_t depth_of(const Axis& axis) {
  return std::min(ceil_div(axis.extent(), axis.stride), axis.windows);
}

void unpool_by_scattering(const Tensor& indices, const Call& call, const tl::Launcher& launcher) {
  const Tensor& out = *call.out;
  const Dims& shape = indices.shape();
  const Tensor rows = launcher.temporary(shape, indices.dtype());
  const Tensor columns = launcher.temporary(shape, indices.dtype());
  const Tensor terms = launcher.temporary(shape, call.type);
  map(call, launcher, {&rows, &columns, &terms},
      {{indices, indices.dtype()},
       {out.shape().back(), indices.dtype()},
       {call.tensor(0), widened(call.type)}},
      {"windows", [](const tl::Values& x) {
         const Value place = tl::maximum(x[0], 0);
         return tl::Values{place / x[1], place % x[1], tl::where(x[0] < 0, 0, x[2])};
       }});
  indexing::Selection selection{shape, {{rows, shape.size() - 2}, {columns, shape.size() - 1}}};
  for (std::size_t dim = 0; dim + 2 < shape.size(); ++dim)
    selection.followers.push_back({dim, dim});
  indexing::put_generic(call, launcher, {0, selection, terms, 1, true}, out);
}

/// A lane for each element of the call's first result.
class Plan {
 public:
  /// It reads the call's first argument, and `indices` of the same shape.
  Plan(const Pooling& pooling, const Call& call, const Tensor* indices, bool is_backward)
      : pooling_(pooling),
        type_(widened(call.type)),
        is_backward_(is_backward),
        read_{&call.tensor(0), indices} {
    const Tensor& source = call.tensor(0);
    const Dims& shape = call.out->shape();
    const DimSet image = DimSet(0b11) << (shape.size() - 2);
    walks_ = {coordinates(shape, shape.size() - 2), coordinates(shape, shape.size() - 1),
              offsets_without(source, shape, image),
              offsets_without(indices ? *indices : source, shape, image)};
    tiling = Tiling::of_elements(call, {call.out, call.out_count == 2 ? &call.out[1] : nullptr,
                                        walks_.data(), &walks_[1], &walks_[2], &walks_[3]});
    // A lane outside the tensor walks as far as any other, so tiles are small and fit closely.
    const std::int64_t width = count_of(tiling.columns);
    const std::int32_t lanes = std::min(tiling.block.rows * tiling.block.columns, 256);
    const std::int32_t columns = width <= 4 ? 4 : width <= 32 ? 16 : lanes / 4;
    tiling.block = {count_of(tiling.rows) <= 4 ? 4 : lanes / columns, columns};
  }

  auto plane() const {
    const auto windows = [&](std::size_t i) {
      Axis axis = pooling_.axes.at(i);
      // A window that is the whole axis needs no kernel of its own for each size.
      const bool is_adaptive =
          pooling_.kind == Kind::adaptive || (axis.kernel == axis.size && axis.padding == 0 &&
                                              axis.windows == 1 && axis.dilation == 1);
      if (is_adaptive) axis = {axis.size, axis.windows};
      std::int64_t turns = is_backward_ ? depth_of(axis) : std::min(axis.kernel, axis.size);
      if (is_adaptive) {
        const auto [from, to] =
            is_backward_ ? std::pair(axis.windows, axis.size) : std::pair(axis.size, axis.windows);
        turns = ceil_div(from, to) + (from % to == 0 ? 0 : 1);
      }
      return std::tuple(tiling[2 + i], axis.size, axis.windows, turns, axis.extent(), axis.padding,
                        axis.stride, axis.dilation, is_adaptive,
                        is_adaptive && axis.size + 1 < INT32_MAX / (axis.windows + 1),
                        !is_backward_ && axis.kernel > axis.size);
    };
    const auto divisor = pooling_.divisor != 0
                             ? std::optional(Number::Given(pooling_.divisor, type_))
                             : std::nullopt;
    return std::tuple(windows(0), windows(1), divisor, pooling_.counts_padding);
  }
  auto images(std::size_t i) const {
    const Tensor& tensor = *read_.at(i);
    return std::tuple<const Tensor&, Tiling::Slot, std::int64_t, std::int64_t>(
        tensor, tiling[4 + i], tensor.strides()[tensor.rank() - 2], tensor.strides().back());
  }

  Tiling tiling;

 private:
  const Pooling& pooling_;
  DType type_;
  bool is_backward_;
  std::array<const Tensor*, 2> read_;
  std::vector<Tensor> walks_;
};

}  // namespace

void pool_generic(const Pooling& pooling, const Call& call, const tl::Launcher& launcher) {
  const Plan plan(pooling, call, nullptr, /*is_backward=*/false);
  if (pooling.kind == Kind::max) {
    launch_on_tiles(call, launcher, "pool_max", pool_max, plan.tiling, plan.plane(), plan.images(0),
                    plan.tiling[0], plan.tiling[1]);
  } else {
    launch_on_tiles(call, launcher, "pool_mean", pool_mean, plan.tiling, plan.plane(),
                    plan.images(0), plan.tiling[0]);
  }
}

void unpool_generic(const Pooling& pooling, const Tensor* indices, const Call& call,
                    const tl::Launcher& launcher) {
  if (indices && depth_of(pooling.axes[0]) * depth_of(pooling.axes[1]) > 16) {
    unpool_by_scattering(*indices, call, launcher);
    return;
  }
  const Plan plan(pooling, call, indices, /*is_backward=*/true);
  launch_on_tiles(call, launcher, "unpool", unpool, plan.tiling, plan.plane(), plan.images(0),
                  indices ? std::optional(plan.images(1)) : std::nullopt, plan.tiling[0]);
}

}  // namespace gems::ops::vision
