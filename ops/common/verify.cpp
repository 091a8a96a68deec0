#include "ops/common/verify.h"

#include "gems/tl/debug.h"
#include "ops/common/checks.h"
#include "ops/common/reference.h"
#include "ops/common/tiles.h"
#include "ops/common/views.h"
#include "runtime/kernel/compiler_client.h"

namespace gems::ops {
namespace {

void assert_range(const Tiles& tiles, const Strided& tensor, const Number& least,
                  const Number& most, const std::optional<Number>& but_also,
                  const std::optional<Number>& but_not, const std::optional<Strided>& reach,
                  const std::optional<Offsets>& steps) {
  const Tile tile = Tile::own(tiles);
  const tl::Value x = tile.load(tensor).to(least.type());
  tl::Value is_sound = (x >= least) & (x <= most);
  if (but_also) is_sound |= x == *but_also;
  if (but_not) is_sound &= x != *but_not;
  if (reach && steps) is_sound |= tile.offset(*steps) >= tile.load(*reach).to(tl::index_type());
  tl::device_assert(is_sound, "an element is out of range", tile.inside);
}

/// Whether a kernel finds that all is well. It is far quicker than the host, but for a few
/// elements.
bool passes_on_device(const Tensor& tensor, const Range& range) {
  const Capabilities& has = tensor.device().capabilities();
  const DType type = widened(tensor.dtype());
  const bool can = (has.fp64 || type != DType::f64) &&
                   (has.int64 || (type != DType::i64 && Extent(tensor).highest < 1 << 30 &&
                                  Extent(tensor).lowest > -(1 << 30) && tensor.numel() < 1 << 30));
  if (tensor.numel() <= 256 || !can) return false;
  const auto number = [&](Scalar value) {
    if (type == DType::i32) value = std::clamp<std::int64_t>(value.to_int(), INT32_MIN, INT32_MAX);
    return Number::Given(value, type);
  };
  const auto optional = [&](const std::optional<Scalar>& value) {
    const bool can_occur = value && number(*value).first.to_double() == value->to_double();
    return can_occur ? std::optional(number(*value)) : std::nullopt;
  };
  Dims strides(tensor.shape().size(), 0);
  strides.back() = range.step;
  const Tensor steps = offsets(tensor.shape(), strides);
  Tiling tiling =
      Tiling::of_elements({}, {&tensor, pointer_to(range.reach), range.reach ? &steps : nullptr});
  tiling.block = {std::max(tiling.block.rows / 4, 1), std::min(tiling.block.columns, 1024)};
  try {
    kernel_of("verify", "assert_range", assert_range, tl::Overlap::any)
        .launch({tiling.tiles()}, tiling, tiling[0], number(range.least), number(range.most),
                optional(range.but_also), optional(range.but_not), tiling[1], tiling[2]);
    return true;
  } catch (const NoKernel&) {
    return false;
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with("[verify] An assertion")) return false;
    throw;
  }
}

bool holds(const Range& range, Scalar value) {
  const auto exact = [](Scalar number) -> long double {
    return number.dtype() == DType::f64 ? number.to_double()
                                        : static_cast<long double>(number.to_int());
  };
  const auto is = [&](const std::optional<Scalar>& other) {
    return other && exact(*other) == exact(value);
  };
  return is(range.but_also) || (exact(value) >= exact(range.least) &&
                                exact(value) <= exact(range.most) && !is(range.but_not));
}

}  // namespace

std::optional<Stray> first_stray(const Tensor& tensor, const Range& range) {
  if (tensor.numel() == 0 || passes_on_device(tensor, range)) return std::nullopt;
  const Tensor here = tensor.to(Device());
  const auto reach = range.reach ? std::optional(range.reach->to(Device())) : std::nullopt;
  std::optional<Stray> first;
  for_each_index(here.shape(), [&](const Dims& index) {
    if (reach &&
        index.back() * range.step >= element(*reach, moved(index, index.size() - 1, 0)).to_int())
      return;
    if (!first && !holds(range, element(here, index))) first = {index, element(here, index)};
  });
  return first;
}

void verify_range(const Call& call, std::string_view what, const Tensor& tensor,
                  const Range& range) {
  const std::optional<Stray> stray = first_stray(tensor, range);
  if (!stray) return;
  const auto text = [](Scalar number) {
    return number.dtype() == DType::f64 ? fmt::format("{:g}", number.to_double())
                                        : fmt::to_string(number.to_int());
  };
  const std::string allowed =
      range.least.to_double() > range.most.to_double()
          ? "there is nothing that it could choose"
          : fmt::format("must be from {} to {}", text(range.least), text(range.most));
  refuse(call, "{}{} is {}, but {}{}.", what, tensor.rank() > 0 ? to_string(stray->index) : "",
         text(stray->value), allowed, range.but_also ? ", or " + text(*range.but_also) : "");
}

}  // namespace gems::ops
