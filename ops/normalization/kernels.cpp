#include "ops/common/fold.h"
#include "ops/common/views.h"
#include "ops/normalization/normalization.h"

namespace gems::ops::normalization {
namespace {

using tl::Value;
using tl::Values;
using Optional = std::optional<Strided>;

/// What a norm keeps of each row.
struct Kept {
  Optional mean;
  Optional rstd;
  Optional running_mean;
  Optional running_var;
  std::optional<Number> momentum;

  using Fields = std::tuple<Optional, Optional, Optional, Optional, std::optional<Number>>;
};

void norm_rows(const Tiles& tiles, tl::Const<bool> fit_one_tile, const Strided& x,
               const Optional& y, const Optional& weight, const Optional& bias,
               const Optional& residual, const Optional& with_residual, const Kept& kept,
               const Number& eps, tl::Const<bool> centres) {
  const Rows rows(tiles, fit_one_tile);
  const DType type = eps.type();
  const Value count = tiles.columns.count().to(type);
  const auto input = [&](const Tile& tile) {
    const Value value = tile.load(x).to(type);
    return residual ? (value + tile.load(*residual).to(type)).to(x.start.type()).to(type) : value;
  };
  // The mean of the squares less the square of the mean would cancel, so the first pass finds a
  // rough mean. The second finds its error, which is all the deviation that a constant row has.
  const Value zero = rows.each(0, type);
  const Value rough = centres ? rows.sum(type, input) / count : zero;
  const Values sums = rows.sums(type, centres ? 2 : 1, [&](const Tile& tile) {
    const Value deviation = input(tile) - rough;
    return centres ? Values{deviation * deviation, deviation} : Values{deviation * deviation};
  });
  const Value error = centres ? sums[1] / count : zero;
  const Value variance = tl::abs(sums[0] / count - error * error);
  const Value scale = tl::rsqrt(variance + eps);
  const auto write = [&](const Tile& tile) {
    const Value value = input(tile);
    const Value unit = (value - rough - error) * scale;
    const Value gain = weight ? tile.load(*weight).to(type) : tl::full({}, 1, type);
    tile.store(y.value(),
               bias ? tl::multiply_add(unit, gain, tile.load(*bias).to(type)) : unit * gain);
    if (with_residual) tile.store(*with_residual, value);
  };
  if (y) rows.pass(write);

  const Value mean = tl::where(tl::abs(rough) < tl::inf, rough + error, rough);
  rows.store(kept.mean, mean);
  rows.store(kept.rstd, scale);
  const auto move_toward = [&](const Optional& running, const Value& now) {
    if (running && kept.momentum)
      rows.store(running,
                 (1 - *kept.momentum) * rows.load(*running).to(type) + *kept.momentum * now);
  };
  move_toward(kept.running_mean, mean);
  move_toward(kept.running_var, variance * count / (count - 1));
}

void norm_backward_rows(const Tiles& tiles, tl::Const<bool> fit_one_tile, const Strided& x,
                        const Strided& grad, const Strided& result, const Optional& weight,
                        const Optional& mean, const Strided& rstd) {
  const Rows rows(tiles, fit_one_tile);
  const DType type = widened(x.start.type());
  const Value count = tiles.columns.count().to(type);
  const Value centre = mean ? rows.load(*mean).to(type) : rows.each(0, type);
  const Value scale = rows.load(rstd).to(type);
  const auto unit = [&](const Tile& tile) { return (tile.load(x).to(type) - centre) * scale; };
  const auto g = [&](const Tile& tile) {
    return weight ? tile.load(grad).to(type) * tile.load(*weight).to(type)
                  : tile.load(grad).to(type);
  };
  const Values sums = rows.sums(type, mean ? 2 : 1, [&](const Tile& tile) {
    const Value slope = g(tile);
    return mean ? Values{slope * unit(tile), slope} : Values{slope * unit(tile)};
  });
  const Value along = sums[0] / count;
  const Value shift = mean ? sums[1] / count : rows.each(0, type);
  rows.pass([&](const Tile& tile) {
    tile.store(result, (g(tile) - shift - unit(tile) * along) * scale);
  });
}

struct Outputs {
  std::optional<Tensor> output = {};
  std::optional<Tensor> with_residual = {};
  std::optional<Tensor> mean = {};
  std::optional<Tensor> rstd = {};
};

void normalize(const Norm& norm, const Call& call, const tl::Launcher& launcher,
               const Outputs& outs) {
  const DType type = widened(call.type);
  const Tiling tiling = Tiling::of_rows(
      call,
      {&norm.input, pointer_to(outs.output), pointer_to(norm.weight), pointer_to(norm.bias),
       pointer_to(norm.residual), pointer_to(outs.with_residual), pointer_to(outs.mean),
       pointer_to(outs.rstd), pointer_to(norm.running_mean), pointer_to(norm.running_var)},
      norm.dims, Order::by_memory);
  const auto momentum =
      norm.running_mean ? std::optional(Number::Given(norm.momentum, type)) : std::nullopt;
  launch_on_rows(call, launcher, "norm_rows", norm_rows, tiling, tiling[0], tiling[1], tiling[2],
                 tiling[3], tiling[4], tiling[5],
                 std::tuple(tiling[6], tiling[7], tiling[8], tiling[9], momentum),
                 Number::Given(norm.eps, type), norm.centres);
}

void apply_running(const Norm& norm, const Call& call, const tl::Launcher& launcher,
                   const Outputs& outs) {
  const DType type = widened(call.type);
  const Inputs running{{norm.running_mean, type}, {norm.running_var, type}, {norm.eps, type}};
  if (outs.mean) {
    map(call, launcher, {pointer_to(outs.mean), pointer_to(outs.rstd)}, running,
        {"running_statistics",
         [](const Values& x) { return Values{x[0], tl::rsqrt(x[1] + x[2])}; }});
  }
  Inputs inputs = running;
  inputs.append(Inputs{{norm.input, type},
                       Input::either(pointer_to(norm.weight), 1, type),
                       Input::either(pointer_to(norm.bias), 0, type)});
  map(call, launcher, {pointer_to(outs.output)}, inputs,
      {"normalize", [](const Values& x) {
         return tl::multiply_add(x[3] - x[0], tl::rsqrt(x[1] + x[2]) * x[4], x[5]);
       }});
}

}  // namespace

void forward_generic(const Norm& norm, const Call& call, const tl::Launcher& launcher) {
  Outputs outs{.output = norm.whole(*call.out)};
  if (call.out_count == 2) outs.with_residual = call.out[1];
  if (call.out_count == 3) {
    outs.mean = norm.statistic(call.out[1]);
    outs.rstd = norm.statistic(call.out[2]);
  }
  (norm.training ? normalize : apply_running)(norm, call, launcher, outs);
}

void backward_generic(const Norm& norm, const Call& call, const tl::Launcher& launcher) {
  const DType type = widened(call.type);
  const Tensor rstd =
      norm.rstd ? *norm.rstd : norm.statistic(launcher.temporary(norm.statistic_shape, type));
  if (!norm.rstd) normalize(norm, call, launcher, {.rstd = rstd});

  const Tensor grad_weight = norm.affine(call.out[1]);
  const Tensor grad_bias = norm.affine(call.outs().back());
  const Input grad{norm.grad_output, type};
  const Function terms{"parameter_gradients",
                       [](const Values& x) { return Values{x[1] * ((x[0] - x[2]) * x[3]), x[1]}; }};
  fold(call, launcher, norm.centres ? Outs{&grad_weight, &grad_bias} : Outs{&grad_weight},
       {.inputs =
            {{norm.input, type}, grad, Input::either(pointer_to(norm.mean), 0, type), {rstd, type}},
        .dims = norm.shared_dims,
        .terms = terms,
        .term_count = 2});

  const Tensor grad_input = norm.whole(*call.out);
  if (!norm.training) {
    map(call, launcher, {&grad_input},
        {grad, {rstd, type}, Input::either(pointer_to(norm.weight), 1, type)},
        {"scale_gradient", [](const Values& x) { return x[0] * (x[1] * x[2]); }});
    return;
  }
  const Tiling tiling = Tiling::of_rows(call,
                                        {&norm.input, pointer_to(norm.grad_output), &grad_input,
                                         pointer_to(norm.weight), pointer_to(norm.mean), &rstd},
                                        norm.dims, Order::by_memory);
  launch_on_rows(call, launcher, "norm_backward_rows", norm_backward_rows, tiling, tiling[0],
                 tiling[1], tiling[2], tiling[3], tiling[4], tiling[5]);
}

}  // namespace gems::ops::normalization
