#include "ops/common/reference.h"
#include "ops/common/rows.h"
#include "ops/normalization/normalization.h"

namespace gems::ops::normalization {
namespace {

using tl::Value;

void softmax_rows(const Tiles& tiles, tl::Const<bool> fit_one_tile, const Strided& x,
                  const Strided& y, tl::Const<bool> logs) {
  const Rows rows(tiles, fit_one_tile);
  const DType type = widened(y.start.type());
  const auto input = [&](const Tile& tile) { return tile.load(x).to(y.start.type()).to(type); };
  const Value peak = rows.peak(type, input);
  const auto power = [&](const Tile& tile) { return tl::exp(input(tile) - peak); };
  const Value total = rows.sum(type, power);
  const Value term = logs ? tl::log(total) : 1 / total;
  rows.pass([&](const Tile& tile) {
    tile.store(y, logs ? input(tile) - peak - term : power(tile) * term);
  });
}

void softmax_backward_rows(const Tiles& tiles, tl::Const<bool> fit_one_tile, const Strided& output,
                           const Strided& grad, const Strided& result, tl::Const<bool> logs) {
  const Rows rows(tiles, fit_one_tile);
  const DType type = widened(output.start.type());
  const auto y = [&](const Tile& tile) { return tile.load(output).to(type); };
  const auto g = [&](const Tile& tile) { return tile.load(grad).to(type); };
  const Value total =
      rows.sum(type, [&](const Tile& tile) { return logs ? g(tile) : g(tile) * y(tile); });
  rows.pass([&](const Tile& tile) {
    tile.store(result, logs ? g(tile) - tl::exp(y(tile)) * total : y(tile) * (g(tile) - total));
  });
}

DimSet dims_of(const Call& call, std::size_t position) {
  return DimSet().set(dim_at(call, position, call.tensor(0)));
}

Operator forward(std::string_view schema, std::string_view summary, bool logs) {
  const auto prepare = [](const Call& call) {
    dims_of(call, 1);
    const DType type = result_type(call, 2, call.tensor(0).dtype());
    require_real(call, call.optional_dtype(2) ? "dtype" : call.out ? "out" : "The input", type);
    return Result{call.tensor(0).shape(), type};
  };
  const auto generic = [=](const Call& call, const tl::Launcher& launcher) {
    const Tiling tiling =
        Tiling::of_rows(call, {&call.tensor(0), call.out}, dims_of(call, 1), Order::by_memory);
    launch_on_rows(call, launcher, "softmax_rows", softmax_rows, tiling, tiling[0], tiling[1],
                   logs);
  };
  const auto reference = [=](const Call& call) {
    const auto x = [&](const Dims& index) -> Real {
      return round_to(call.type, element(call.tensor(0), index)).to_double();
    };
    for_each_line(call.out->shape(), dims_of(call, 1), [&](const Line& line) {
      const long double peak = line.peak(x);
      const Real total = line.sum([&](const Dims& index) { return (x(index) - peak).exp(); });
      line.for_each([&](const Dims& index) {
        set_real(*call.out, index,
                 logs ? x(index) - peak - total.log() : (x(index) - peak).exp() / total);
      });
    });
  };
  return {Schema(schema), summary, prepare, generic, reference, InPlace::on_first, {kTileKnob}};
}

Operator backward(std::string_view schema, std::string_view summary, bool logs) {
  const auto prepare = [](const Call& call) {
    const Tensor& output = call.tensor(1);
    require_real(call, "output", output.dtype());
    require_type(call, "grad_output", call.tensor(0), output.dtype());
    require_shape(call, "grad_output", call.tensor(0), output.shape());
    dims_of(call, 2);
    return like(output);
  };
  const auto generic = [=](const Call& call, const tl::Launcher& launcher) {
    const Tiling tiling = Tiling::of_rows(call, {&call.tensor(1), &call.tensor(0), call.out},
                                          dims_of(call, 2), Order::by_memory);
    launch_on_rows(call, launcher, "softmax_backward_rows", softmax_backward_rows, tiling,
                   tiling[0], tiling[1], tiling[2], logs);
  };
  const auto reference = [=](const Call& call) {
    const auto g = [&](const Dims& index) { return real(call.tensor(0), index); };
    const auto y = [&](const Dims& index) { return real(call.tensor(1), index); };
    for_each_line(call.out->shape(), dims_of(call, 2), [&](const Line& line) {
      const Real total =
          line.sum([&](const Dims& index) { return logs ? g(index) : g(index) * y(index); });
      line.for_each([&](const Dims& index) {
        set_real(*call.out, index,
                 logs ? g(index) - y(index).exp() * total : y(index) * (g(index) - total));
      });
    });
  };
  return {Schema(schema), summary, prepare, generic, reference, InPlace::on_any, {kTileKnob}};
}

}  // namespace

void define_softmax(const Family& define) {
  define(forward(
      "softmax(Tensor input, int dim=-1, ScalarType? dtype=None) -> Tensor output",
      "`exp(input)`, scaled to sum to 1 along `dim`. The input is first cast to `dtype`.", false));
  define(forward("log_softmax(Tensor input, int dim=-1, ScalarType? dtype=None) -> Tensor output",
                 "The logarithm of `softmax`.", true));
  define(backward("softmax_backward(Tensor grad_output, Tensor output, int dim=-1) -> Tensor",
                  "The gradient of softmax, from its result.", false));
  define(backward("log_softmax_backward(Tensor grad_output, Tensor output, int dim=-1) -> Tensor",
                  "The gradient of log_softmax, from its result.", true));
}

}  // namespace gems::ops::normalization
