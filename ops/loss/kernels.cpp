// A row's cross entropy is the sum over its classes of `share * (logsumexp - x)`, where a class's
// share is its weight times its smoothed probability.

#include "ops/common/fold.h"
#include "ops/common/views.h"
#include "ops/loss/loss.h"

namespace gems::ops::loss {
namespace {

using tl::Value;
using tl::Values;
using Optional = std::optional<Strided>;

/// Each target's weight, and its negative log-likelihood.
void pick(const Tiles& tiles, const Strided& target, const tl::Ptr& x, const Offsets& row,
          const tl::Stride& x_step, const std::optional<tl::Ptr>& weight,
          const tl::Stride& weight_step, const tl::Index& ignore_index, const Optional& losses,
          const Optional& weights) {
  const Tile tile = Tile::own(tiles);
  const DType type = widened(x.type());
  const Value chosen = tile.load(target).to(tl::index_type());
  const Value counts = tile.inside & (chosen != ignore_index);
  const Value share =
      weight ? tl::load(*weight + chosen * weight_step, counts).to(type) : counts.to(type);
  if (weights) tile.store(*weights, share);
  if (losses)
    tile.store(*losses,
               0 - share * tl::load(x + tile.offset(row) + chosen * x_step, counts).to(type));
}

struct Mode {
  bool is_soft;
  bool is_smoothed;
  bool takes_softmax;
};

/// With a gradient for each row it writes that of the input, and else each row's loss.
void over_classes(const Tiles& tiles, tl::Const<bool> fit_one_tile, const Strided& x,
                  const Strided& target, const Optional& weight, const Optional& grad,
                  const Optional& divisor, const Strided& result, const tl::Index& ignore_index,
                  const Number& smoothing, const Number& factor, tl::Const<Mode> mode) {
  const Rows rows(tiles, fit_one_tile);
  const DType type = smoothing.type();
  const Value chosen = mode.is_soft ? rows.row : rows.load(target).to(tl::index_type());
  const Value counts = mode.is_soft ? rows.inside : chosen != ignore_index;
  const auto has_share = [&](const Tile& tile) {
    return mode.is_soft || mode.is_smoothed ? tile.inside : tile.column == chosen;
  };
  const auto share = [&](const Tile& tile) {
    Value part = (mode.is_soft ? tile.load(target) : tile.column == chosen).to(type);
    if (mode.is_smoothed)
      part = part * (1 - smoothing) + smoothing / tiles.columns.count().to(type);
    return weight ? tl::where(has_share(tile), part * tile.load(*weight).to(type), 0) : part;
  };
  const auto input = [&](const Tile& tile) { return tile.load(x).to(type); };
  const Value peak = mode.takes_softmax ? rows.peak(type, input) : rows.each(0, type);
  const auto power = [&](const Tile& tile) { return tl::exp(input(tile) - peak); };
  const Values sums =
      mode.takes_softmax
          ? rows.sums(type, 2, [&](const Tile& tile) { return Values{power(tile), share(tile)}; })
          : Values();

  if (!grad) {
    const Value log_total = tl::log(sums[0]);
    const auto term = [&](const Tile& tile) {
      return tl::where(has_share(tile), share(tile) * (log_total - (input(tile) - peak)), 0);
    };
    rows.store(result, tl::where(counts, rows.sum(type, term), 0));
    return;
  }
  const Value slope =
      rows.load(*grad).to(type) * (divisor ? 1 / rows.load(*divisor) : Value(factor));
  rows.pass([&](const Tile& tile) {
    tile.store(result,
               mode.takes_softmax
                   ? tl::where(counts, (power(tile) * (sums[1] / sums[0]) - share(tile)) * slope, 0)
                   : tl::where(counts & has_share(tile), -share(tile) * slope, 0));
  });
}

class Launches : public Classes {
 public:
  Launches(const Call& call, const tl::Launcher& launcher)
      : Classes(call), call_(call), launcher_(launcher), type_(widened(call.type)) {}

  void forward() const {
    const bool is_reduced = reduction != Reduce::none;
    const Tensor losses = is_reduced ? for_each_row() : with_classes(*call_.out);
    const std::optional<Tensor> weights =
        is_reduced && !is_soft ? std::optional(for_each_row()) : std::nullopt;
    if (smoothing) launch_rows(losses, nullptr);
    if (weights || !smoothing) launch_pick(smoothing ? nullptr : &losses, pointer_to(weights));
    if (!is_reduced) {
      if (call_.out_count == 2) assign(call_, launcher_, call_.out[1], 0);
      return;
    }
    const Tensor first = padded_to(call_.out[0], input.shape().size());
    const Tensor last = padded_to(call_.outs().back(), input.shape().size());
    const Function mean{"mean", [](const Values& x) { return Values{x[0] / x[1], x[1]}; }};
    fold(call_, launcher_, call_.out_count == 2 ? Outs{&first, &last} : Outs{&first},
         {.inputs = {{losses, type_}, Input::either(pointer_to(weights), 1, type_)},
          .dims = DimSet().set(),
          .term_count = 2,
          .finish = reduction == Reduce::mean ? mean : kIdentity});
  }

  void backward() const {
    if (reduction != Reduce::mean || is_soft) {
      launch_rows(*call_.out, nullptr);
      return;
    }
    const Tensor weights = for_each_row();
    launch_pick(nullptr, &weights);
    const Tensor total = launcher_.temporary(Dims(input.shape().size(), 1), type_);
    fold(call_, launcher_, {&total}, {.inputs = {{weights, type_}}, .dims = DimSet().set()});
    launch_rows(*call_.out, &total);
  }

 private:
  Tensor for_each_row() const { return with_classes(launcher_.temporary(shape, type_)); }

  void launch_pick(const Tensor* losses, const Tensor* weights) const {
    const Tensor rows = offsets_without(input, target.shape(), DimSet().set(dim));
    const Tiling tiling = Tiling::of_elements(call_, {&target, &rows, losses, weights});
    launch_on_tiles(call_, launcher_, "pick", pick, tiling, tiling[0], input, tiling[1],
                    input.strides()[dim], weight, weight ? weight->strides()[dim] : 1, ignore_index,
                    tiling[2], tiling[3]);
  }

  void launch_rows(const Tensor& result, const Tensor* divisor) const {
    const Tiling tiling = Tiling::of_rows(
        call_, {&input, &target, pointer_to(weight), pointer_to(grad_output), divisor, &result},
        DimSet().set(dim), Order::row_major);
    const double factor = reduction == Reduce::mean
                              ? static_cast<double>(count()) / static_cast<double>(input.numel())
                              : 1;
    launch_on_rows(call_, launcher_, "over_classes", over_classes, tiling, tiling[0], tiling[1],
                   tiling[2], tiling[3], tiling[4], tiling[5], ignore_index,
                   Number::Given(smoothing.value_or(0), type_), Number::Given(factor, type_),
                   Mode{is_soft, smoothing > 0.0, smoothing.has_value()});
  }

  const Call& call_;
  const tl::Launcher& launcher_;
  DType type_;
};

}  // namespace

void forward_generic(const Call& call, const tl::Launcher& launcher) {
  Launches(call, launcher).forward();
}

void backward_generic(const Call& call, const tl::Launcher& launcher) {
  Launches(call, launcher).backward();
}

}  // namespace gems::ops::loss
