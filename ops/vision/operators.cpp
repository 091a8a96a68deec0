#include "ops/common/matrix.h"
#include "ops/common/verify.h"
#include "ops/common/views.h"
#include "ops/vision/vision.h"

namespace gems::ops::vision {
namespace {

using Finds = Convolution::Finds;
using Kind = Pooling::Kind;

/// The argument at `position`, which has a value for each of the last `count` axes, or one for all.
/// Throws if one is below `least`. An axis that is left out has that.
std::array<std::int64_t, 2> pair_at(const Call& call, std::size_t position, std::string_view what,
                                    std::int64_t least, std::size_t count = 2) {
  const Dims given = call.integers(position);
  const auto is_bad = [&](std::int64_t value) { return value < least || value > INT32_MAX; };
  if ((given.size() != 1 && given.size() != count) || std::ranges::any_of(given, is_bad)) {
    refuse(call, "{} is {}, but must be {} from {} to 2^31 - 1.", what, to_string(given),
           count == 1 ? "one number" : "one or two numbers", least);
  }
  return {count == 1 ? least : given[0], given.back()};
}

void count_windows(const Call& call, Axis& axis, bool rounds_up = false) {
  const std::int64_t room =
      axis.size + 2 * axis.padding - axis.extent() + (rounds_up ? axis.stride - 1 : 0);
  if (room < 0)
    refuse(call, "A window spans {}, and the input with its padding only {}.", axis.extent(),
           axis.size + 2 * axis.padding);
  axis.windows = room / axis.stride + 1;
  if (rounds_up && (axis.windows - 1) * axis.stride >= axis.size + axis.padding) --axis.windows;
}

double largest_index(const Axes& axes, bool is_adaptive = false) {
  const auto along = [&](const Axis& axis) {
    return is_adaptive ? static_cast<double>(axis.size + 1) * static_cast<double>(axis.windows + 1)
                       : static_cast<double>(axis.size + 2 * axis.padding + axis.stride) +
                             static_cast<double>(axis.extent());
  };
  return std::max(along(axes[0]), along(axes[1]));
}

/// A call of a convolution with `rank` axes, or of one of its gradients.
class ConvolutionCall {
 public:
  ConvolutionCall(const Call& call, Finds finds, std::size_t rank)
      : call_(call),
        finds_(finds),
        rank_(rank),
        type_(call.tensor(finds == Finds::image ? 1 : 0).dtype()),
        image_(finds == Finds::image ? Tensor::placeholder(call.integers(0), type_)
                                     : call.tensor(0)),
        filter_(finds == Finds::filter ? Tensor::placeholder(call.integers(1), type_)
                                       : call.tensor(1)),
        groups_(call.integer(6)) {
    const int whole = static_cast<int>(rank) + 2;
    require_number(call, "The input", type_);
    require_rank(call, "The input", image_, whole - 1, whole);
    require_rank(call, "weight", filter_, whole, whole);
    require_type(call, "weight", filter_, type_);
    is_batched_ = image_.rank() == whole;
    const Dims image = as_images(image_, is_batched_).shape();
    const Dims filter = as_images(filter_, true).shape();
    if (groups_ < 1 || filter[0] < groups_ || filter[0] % groups_ != 0 ||
        filter[1] * groups_ != image[1]) {
      refuse(call,
             "weight is {}, but for {} channels in {} groups, its first size must be a multiple of "
             "the groups, and its second their share of the channels.",
             to_string(filter_), image[1], groups_);
    }
    for (std::size_t i = 0; i < 2; ++i) {
      axes_.at(i) = {.size = image[2 + i],
                     .kernel = filter[2 + i],
                     .stride = pair_at(call, 3, "stride", 1, rank).at(i),
                     .padding = pair_at(call, 4, "padding", 0, rank).at(i),
                     .dilation = pair_at(call, 5, "dilation", 1, rank).at(i)};
      if (filter[2 + i] == 0)
        refuse(call, "weight is {}, so its windows are empty.", to_string(filter_));
      count_windows(call, axes_.at(i));
    }
    if (is_batched_) features_.push_back(image[0]);
    features_.push_back(filter[0]);
    for (const Axis& axis : std::span(axes_).last(rank)) features_.push_back(axis.windows);
    if (const Tensor* last = call.optional_tensor(2)) {
      const char* name = finds == Finds::features ? "bias" : "grad_output";
      require_type(call, name, *last, type_);
      require_shape(call, name, *last, finds == Finds::features ? Dims{filter[0]} : features_);
    }
  }

  Result result() const {
    Result result{
        finds_ == Finds::features ? features_ : (finds_ == Finds::image ? image_ : filter_).shape(),
        type_};
    if (finds_ != Finds::features && call_.tensor(2).numel() == 0) result.filler = 0;
    return result;
  }

  const Axes& axes() const { return axes_; }

  Convolution convolution() const {
    const auto part = [&](Finds which, const Tensor& given) {
      return finds_ == which ? *call_.out : given;
    };
    return {finds_,
            as_images(part(Finds::image, image_), is_batched_),
            as_images(part(Finds::filter, filter_), true),
            as_images(finds_ == Finds::features ? *call_.out : call_.tensor(2), is_batched_),
            finds_ == Finds::features ? call_.optional_tensor(2) : nullptr,
            groups_,
            axes_};
  }

 private:
  Tensor as_images(const Tensor& tensor, bool is_batched) const {
    return unsqueezed(unsqueezed(tensor, 0, is_batched ? 0 : 1), 2, 2 - rank_);
  }

  const Call& call_;
  Finds finds_;
  std::size_t rank_;
  DType type_;
  Tensor image_;
  Tensor filter_;
  std::int64_t groups_;
  bool is_batched_ = true;
  Axes axes_;
  Dims features_;
};

Operator convolution(std::string_view head, std::string_view summary, Finds finds,
                     std::size_t rank) {
  return {
      .schema = Schema(fmt::format(
          "{}, int[] stride=1, int[] padding=0, int[] dilation=1, int groups=1) -> Tensor", head)),
      .summary = summary,
      .prepare = [=](const Call& call) { return ConvolutionCall(call, finds, rank).result(); },
      .generic =
          [=](const Call& call, const tl::Launcher& launcher) {
            convolve_generic(ConvolutionCall(call, finds, rank).convolution(), call, launcher);
          },
      .reference =
          [=](const Call& call) {
            convolve_reference(ConvolutionCall(call, finds, rank).convolution());
          },
      .knobs = {kBlockM, kBlockN, kBlockK, kCoreBlockM, kCoreBlockN, kCoreBlockK, kTileKnob},
      .largest_index =
          [=](const Call& call) {
            return largest_index(ConvolutionCall(call, finds, rank).axes());
          }};
}

/// The options start at `first`. A backward call has `grad_output` first, and then `input`.
Pooling pooling_of(const Call& call, Kind kind, std::size_t first) {
  const bool is_backward = first > 1;
  const Tensor& input = call.tensor(is_backward ? 1 : 0);
  (kind == Kind::max && !is_backward ? require_number : require_real)(call, "The input",
                                                                      input.dtype());
  require_rank(call, "The input", input, 3, 4);
  Pooling pooling{kind};
  for (std::size_t i = 0; i < 2; ++i) {
    Axis& axis = pooling.axes.at(i);
    axis.size = input.shape()[input.rank() - 2 + i];
    if (axis.size == 0) refuse(call, "The input is {}, whose images are empty.", to_string(input));
    if (kind == Kind::adaptive) {
      require_rank(call, "grad_output", call.tensor(0), input.rank(), input.rank());
      axis.windows = is_backward ? call.tensor(0).shape()[input.rank() - 2 + i]
                                 : pair_at(call, first, "output_size", 0).at(i);
      continue;
    }
    axis.kernel = pair_at(call, first, "kernel_size", 1).at(i);
    axis.stride = call.integers(first + 1).empty() ? axis.kernel
                                                   : pair_at(call, first + 1, "stride", 1).at(i);
    axis.padding = pair_at(call, first + 2, "padding", 0).at(i);
    if (kind == Kind::max) axis.dilation = pair_at(call, first + 3, "dilation", 1).at(i);
    if (axis.padding > axis.kernel / 2)
      refuse(call, "padding is {}, but must be at most half of kernel_size, {}.", axis.padding,
             axis.kernel);
    count_windows(call, axis, call.flag(first + (kind == Kind::max ? 4 : 3)));
  }
  if (kind != Kind::mean) return pooling;
  pooling.counts_padding = call.flag(first + 4);
  pooling.divisor = call.optional_number(first + 5).value_or(0).to_int();
  if (pooling.divisor == 0 && call.optional_number(first + 5))
    refuse(call, "divisor_override is 0. Give another number, or None.");
  return pooling;
}

Dims pooled(Dims shape, const Pooling& pooling) {
  shape[shape.size() - 2] = pooling.axes[0].windows;
  shape.back() = pooling.axes[1].windows;
  return shape;
}

Operator pool(const std::string& text, std::string_view summary, Kind kind) {
  const Schema schema(text);
  const auto prepare = [=](const Call& call) {
    Results results{
        {pooled(call.tensor(0).shape(), pooling_of(call, kind, 1)), call.tensor(0).dtype()}};
    if (schema.results().size() == 2) results.push_back({results[0].shape, DType::i64});
    return results;
  };
  Operator op{schema, summary, prepare,
              [=](const Call& call, const tl::Launcher& launcher) {
                pool_generic(pooling_of(call, kind, 1), call, launcher);
              },
              [=](const Call& call) { pool_reference(pooling_of(call, kind, 1), call); }};
  op.largest_index = [=](const Call& call) {
    return largest_index(pooling_of(call, kind, 1).axes, kind == Kind::adaptive);
  };
  return op;
}

Operator unpool(const std::string& text, std::string_view summary, Kind kind) {
  const auto read = [=](const Call& call) {
    return pooling_of(call, kind, kind == Kind::max ? 3 : 2);
  };
  const auto indices = [=](const Call& call) {
    return kind == Kind::max ? &call.tensor(2) : nullptr;
  };
  const auto prepare = [=](const Call& call) {
    const Tensor& input = call.tensor(1);
    const Dims shape = pooled(input.shape(), read(call));
    require_type(call, "grad_output", call.tensor(0), input.dtype());
    require_shape(call, "grad_output", call.tensor(0), shape);
    if (const Tensor* given = indices(call)) {
      require_indices(call, "indices", *given);
      require_shape(call, "indices", *given, shape);
    }
    Result result = like(input);
    if (call.tensor(0).numel() == 0) result.filler = 0;
    return result;
  };
  Operator op{Schema(text), summary, prepare,
              [=](const Call& call, const tl::Launcher& launcher) {
                unpool_generic(read(call), indices(call), call, launcher);
              },
              [=](const Call& call) { unpool_reference(read(call), indices(call), call); }};
  op.largest_index = [=](const Call& call) {
    return largest_index(read(call).axes, kind == Kind::adaptive);
  };
  if (kind != Kind::max) return op;
  op.verify = [=](const Call& call) {
    const Axes axes = read(call).axes;
    // A window that has no pixel has the index -1.
    verify_range(call, "indices", call.tensor(2), {0, axes[0].size * axes[1].size - 1, -1});
  };
  return op;
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): the generated list of families calls it.
void install(Registry& registry) {
  const Family define{registry, "vision"};
  for (const std::size_t rank : {1, 2}) {
    define(convolution(fmt::format("conv{}d(Tensor input, Tensor weight, Tensor? bias=None", rank),
                       rank == 1 ? "The same as `conv2d` along one axis."
                                 : "The cross-correlation of images [N, C, H, W], or of one, with "
                                   "`weight` [O, C / groups, KH, KW].",
                       Finds::features, rank));
    define(convolution(
        fmt::format("conv{}d_input(int[] input_size, Tensor weight, Tensor grad_output", rank),
        "The gradient of that convolution along its input.", Finds::image, rank));
    define(convolution(
        fmt::format("conv{}d_weight(Tensor input, int[] weight_size, Tensor grad_output", rank),
        "The gradient of that convolution along its weight. That of the bias is a `sum`.",
        Finds::filter, rank));
  }

  const std::string of_max =
      "int[] kernel_size, int[]? stride=None, int[] padding=0, int[] dilation=1, bool "
      "ceil_mode=False) -> ";
  define(pool("max_pool2d(Tensor input, " + of_max + "Tensor",
              "The largest pixel of each window, or NaN. The stride defaults to the window's size.",
              Kind::max));
  define(pool("max_pool2d_with_indices(Tensor input, " + of_max + "(Tensor output, Tensor indices)",
              "`max_pool2d`, and each such pixel's row-major place in its image. A dilated window "
              "that is all padding gives -1.",
              Kind::max));
  define(unpool(
      "max_pool2d_backward(Tensor grad_output, Tensor input, Tensor indices, " + of_max + "Tensor",
      "The gradient of max_pool2d. Each of `indices` must lie in its window, as those of the "
      "forward call do.",
      Kind::max));
  const std::string of_mean =
      "int[] kernel_size, int[]? stride=None, int[] padding=0, bool ceil_mode=False, bool "
      "count_include_pad=True, int? divisor_override=None) -> Tensor";
  define(pool("avg_pool2d(Tensor input, " + of_mean, "The mean of each window.", Kind::mean));
  define(unpool("avg_pool2d_backward(Tensor grad_output, Tensor input, " + of_mean,
                "The gradient of avg_pool2d.", Kind::mean));
  define(pool("adaptive_avg_pool2d(Tensor input, int[] output_size) -> Tensor",
              "The means of so many windows, which cover the image evenly.", Kind::adaptive));
  define(unpool("adaptive_avg_pool2d_backward(Tensor grad_output, Tensor input) -> Tensor",
                "The gradient of adaptive_avg_pool2d.", Kind::adaptive));
}

}  // namespace gems::ops::vision
