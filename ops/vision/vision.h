#pragma once

#include "ops/common/family.h"

namespace gems::ops::vision {

/// How windows lie along the height or the width of an image.
struct Axis {
  std::int64_t size = 1;
  std::int64_t windows = 1;
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t padding = 0;
  std::int64_t dilation = 1;

  std::int64_t extent() const { return (kernel - 1) * dilation + 1; }
};

using Axes = std::array<Axis, 2>;

/// A convolution of `image` [N, C, H, W] and `filter` [O, C / groups, KH, KW] to `features` [N, O,
/// OH, OW].
struct Convolution {
  enum class Finds { features, image, filter };

  /// Which of the three is written. The backward operators take gradients for the others.
  Finds finds;
  Tensor image;
  Tensor filter;
  Tensor features;
  const Tensor* bias;
  std::int64_t groups;
  Axes axes;
};

void convolve_generic(const Convolution& convolution, const Call& call,
                      const tl::Launcher& launcher);
void convolve_reference(const Convolution& convolution);

/// A pooling of the last two dimensions, forward or backward.
struct Pooling {
  enum class Kind : std::uint8_t { max, mean, adaptive };

  Kind kind;
  Axes axes;
  bool counts_padding = false;
  std::int64_t divisor = 0;  ///< If not 0, in place of a window's size.
};

void pool_generic(const Pooling& pooling, const Call& call, const tl::Launcher& launcher);
void pool_reference(const Pooling& pooling, const Call& call);
/// `indices` are only for `max`.
void unpool_generic(const Pooling& pooling, const Tensor* indices, const Call& call,
                    const tl::Launcher& launcher);
void unpool_reference(const Pooling& pooling, const Tensor* indices, const Call& call);

}  // namespace gems::ops::vision
