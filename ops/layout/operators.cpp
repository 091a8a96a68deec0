// The operators that copy one tensor, seen through other strides.

#include "ops/common/map.h"
#include "ops/common/reference.h"
#include "ops/common/views.h"
#include "ops/layout/layout.h"

namespace gems::ops::layout {
namespace {

const Tensor& source_of(const Call& call) { return call.tensor(call.optional_tensor(1) ? 1 : 0); }

Operator copy_operator() {
  const auto prepare = [](const Call& call) {
    const Tensor& model = call.out && !call.optional_tensor(1) ? *call.out : call.tensor(0);
    const Dims& given = source_of(call).shape();
    Dims shape = given;
    broadcast_with(call.op, shape, model.shape());
    if (shape != model.shape())
      refuse(call, "The shape {} does not broadcast to {}.", to_string(given),
             to_string(model.shape()));
    return Result{.shape = std::move(shape),
                  .dtype = call.optional_dtype(2).value_or(model.dtype())};
  };
  return {Schema("copy(Tensor input, Tensor? src=None, *, ScalarType? dtype=None) -> Tensor"),
          "A copy, cast to `dtype` or to the type of `out`, to which it also broadcasts; or `src`, "
          "in the shape and the type of `input`.",
          prepare,
          [](const Call& call, const tl::Launcher& launcher) {
            map(call, launcher, {call.out}, {{source_of(call), call.type}}, kIdentity);
          },
          [](const Call& call) {
            set_each(*call.out, [&](const Dims& index) { return element(source_of(call), index); });
          },
          InPlace::on_any,
          {kTileKnob}};
}

Operator flip_operator() {
  const auto prepare = [](const Call& call) {
    dims_at(call, 1, call.tensor(0));
    return like(call.tensor(0));
  };
  const auto generic = [](const Call& call, const tl::Launcher& launcher) {
    const Tensor& input = call.tensor(0);
    const DimSet dims = dims_at(call, 1, input);
    Dims strides = input.strides();
    std::int64_t last = 0;
    for (std::size_t dim = 0; dim < strides.size(); ++dim) {
      if (dims[dim]) last += (input.shape()[dim] - 1) * std::exchange(strides[dim], -strides[dim]);
    }
    assign(call, launcher, *call.out, input.as_strided(input.shape(), strides, last));
  };
  const auto reference = [](const Call& call) {
    const Tensor& input = call.tensor(0);
    const DimSet dims = dims_at(call, 1, input);
    set_each(*call.out, [&](Dims index) {
      for (std::size_t dim = 0; dim < index.size(); ++dim)
        index[dim] = dims[dim] ? input.shape()[dim] - 1 - index[dim] : index[dim];
      return element(input, index);
    });
  };
  return {Schema("flip(Tensor input, int[] dims) -> Tensor"), "A copy, reversed along `dims`.",
          prepare, generic, reference};
}

/// The input, with a dimension for each of the repeats.
Tensor repeated(const Call& call) {
  const Tensor& input = call.tensor(0);
  const Dims repeats = call.integers(1);
  if (repeats.size() < input.shape().size() || repeats.size() > kMaxRank / 2 ||
      std::ranges::any_of(repeats, [](auto count) { return count < 0; })) {
    refuse(call, "repeats is {}, but must be {} to {} counts for {}.", to_string(repeats),
           input.rank(), kMaxRank / 2, to_string(input));
  }
  return unsqueezed(input, 0, repeats.size() - input.shape().size());
}

Operator repeat_operator() {
  const auto prepare = [](const Call& call) {
    Result result = like(repeated(call));
    for (std::size_t dim = 0; dim < result.shape.size(); ++dim) {
      if (__builtin_mul_overflow(result.shape[dim], call.integers(1)[dim], &result.shape[dim]))
        refuse(call, "The result has too many elements.");
    }
    return result;
  };
  const auto generic = [](const Call& call, const tl::Launcher& launcher) {
    Tensor from = repeated(call);
    Tensor to = *call.out;
    for (std::size_t dim = from.shape().size(); dim-- > 0;) {
      from = unsqueezed(from, dim);
      to = split(to, dim, call.integers(1)[dim]);
    }
    assign(call, launcher, to, from);
  };
  const auto reference = [](const Call& call) {
    const Tensor input = repeated(call);
    set_each(*call.out, [&](Dims index) {
      std::ranges::transform(index, input.shape(), index.begin(), std::modulus());
      return element(input, index);
    });
  };
  return {Schema("repeat(Tensor input, int[] repeats) -> Tensor"),
          "So many copies along each dimension.", prepare, generic, reference};
}

Operator triangle(std::string_view schema, std::string_view summary, std::int64_t sign) {
  const auto prepare = [](const Call& call) {
    require_rank(call, "The input", call.tensor(0), 2, kMaxRank);
    return like(call.tensor(0));
  };
  const auto generic = [=](const Call& call, const tl::Launcher& launcher) {
    const Dims& shape = call.out->shape();
    Dims strides(shape.size() - 2, 0);
    strides.append(std::array{-sign, sign});
    const std::int64_t last =
        sign * std::clamp(call.integer(1), -shape[shape.size() - 2], shape.back());
    map(call, launcher, {call.out},
        {{call.tensor(0), call.type}, Input::index(offsets(shape, strides)), Input::index(last)},
        {"triangle", [](const tl::Values& x) { return tl::where(x[1] <= x[2], x[0], false); }});
  };
  const auto reference = [=](const Call& call) {
    set_each(*call.out, [&](const Dims& index) {
      const std::int64_t diagonal = index.back() - index[index.size() - 2];
      return (sign > 0 ? diagonal <= call.integer(1) : diagonal >= call.integer(1))
                 ? element(call.tensor(0), index)
                 : 0;
    });
  };
  return {Schema(schema), summary, prepare, generic, reference, InPlace::on_first};
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): the generated list of families calls it.
void install(Registry& registry) {
  const Family define{registry, "layout"};
  define(copy_operator());
  define(flip_operator());
  define(repeat_operator());
  define(triangle("tril(Tensor input, int diagonal=0) -> Tensor",
                  "Each matrix, with 0 above that diagonal.", 1));
  define(triangle("triu(Tensor input, int diagonal=0) -> Tensor",
                  "Each matrix, with 0 below that diagonal.", -1));
  define_joins(define);
  define_pad(define);
  define_creation(define);
}

}  // namespace gems::ops::layout
