// Convolution and pooling. gems/ops.h has what all operators share.
// `./dev operators` writes this file from the registry.
#pragma once

#include <array>

#include "gems/argument.h"

namespace gems {

/// The means of so many windows, which cover the image evenly.
GEMS_API Tensor adaptive_avg_pool2d(const Tensor& input, const Dims& output_size);
GEMS_API void adaptive_avg_pool2d_out(const Tensor& out, const Tensor& input,
                                      const Dims& output_size);

/// The gradient of adaptive_avg_pool2d.
GEMS_API Tensor adaptive_avg_pool2d_backward(const Tensor& grad_output, const Tensor& input);
GEMS_API void adaptive_avg_pool2d_backward_out(const Tensor& out, const Tensor& grad_output,
                                               const Tensor& input);

/// The mean of each window.
GEMS_API Tensor avg_pool2d(const Tensor& input, const Dims& kernel_size, const Dims& stride = {},
                           const Dims& padding = {0}, bool ceil_mode = false,
                           bool count_include_pad = true,
                           std::optional<std::int64_t> divisor_override = {});
GEMS_API void avg_pool2d_out(const Tensor& out, const Tensor& input, const Dims& kernel_size,
                             const Dims& stride = {}, const Dims& padding = {0},
                             bool ceil_mode = false, bool count_include_pad = true,
                             std::optional<std::int64_t> divisor_override = {});

/// The gradient of avg_pool2d.
GEMS_API Tensor avg_pool2d_backward(const Tensor& grad_output, const Tensor& input,
                                    const Dims& kernel_size, const Dims& stride = {},
                                    const Dims& padding = {0}, bool ceil_mode = false,
                                    bool count_include_pad = true,
                                    std::optional<std::int64_t> divisor_override = {});
GEMS_API void avg_pool2d_backward_out(const Tensor& out, const Tensor& grad_output,
                                      const Tensor& input, const Dims& kernel_size,
                                      const Dims& stride = {}, const Dims& padding = {0},
                                      bool ceil_mode = false, bool count_include_pad = true,
                                      std::optional<std::int64_t> divisor_override = {});

/// The same as `conv2d` along one axis.
GEMS_API Tensor conv1d(const Tensor& input, const Tensor& weight, const OptionalTensor& bias = {},
                       const Dims& stride = {1}, const Dims& padding = {0},
                       const Dims& dilation = {1}, std::int64_t groups = 1);
GEMS_API void conv1d_out(const Tensor& out, const Tensor& input, const Tensor& weight,
                         const OptionalTensor& bias = {}, const Dims& stride = {1},
                         const Dims& padding = {0}, const Dims& dilation = {1},
                         std::int64_t groups = 1);

/// The gradient of that convolution along its input.
GEMS_API Tensor conv1d_input(const Dims& input_size, const Tensor& weight,
                             const Tensor& grad_output, const Dims& stride = {1},
                             const Dims& padding = {0}, const Dims& dilation = {1},
                             std::int64_t groups = 1);
GEMS_API void conv1d_input_out(const Tensor& out, const Dims& input_size, const Tensor& weight,
                               const Tensor& grad_output, const Dims& stride = {1},
                               const Dims& padding = {0}, const Dims& dilation = {1},
                               std::int64_t groups = 1);

/// The gradient of that convolution along its weight. That of the bias is a `sum`.
GEMS_API Tensor conv1d_weight(const Tensor& input, const Dims& weight_size,
                              const Tensor& grad_output, const Dims& stride = {1},
                              const Dims& padding = {0}, const Dims& dilation = {1},
                              std::int64_t groups = 1);
GEMS_API void conv1d_weight_out(const Tensor& out, const Tensor& input, const Dims& weight_size,
                                const Tensor& grad_output, const Dims& stride = {1},
                                const Dims& padding = {0}, const Dims& dilation = {1},
                                std::int64_t groups = 1);

/// The cross-correlation of images [N, C, H, W], or of one, with `weight` [O, C / groups, KH, KW].
GEMS_API Tensor conv2d(const Tensor& input, const Tensor& weight, const OptionalTensor& bias = {},
                       const Dims& stride = {1}, const Dims& padding = {0},
                       const Dims& dilation = {1}, std::int64_t groups = 1);
GEMS_API void conv2d_out(const Tensor& out, const Tensor& input, const Tensor& weight,
                         const OptionalTensor& bias = {}, const Dims& stride = {1},
                         const Dims& padding = {0}, const Dims& dilation = {1},
                         std::int64_t groups = 1);

/// The gradient of that convolution along its input.
GEMS_API Tensor conv2d_input(const Dims& input_size, const Tensor& weight,
                             const Tensor& grad_output, const Dims& stride = {1},
                             const Dims& padding = {0}, const Dims& dilation = {1},
                             std::int64_t groups = 1);
GEMS_API void conv2d_input_out(const Tensor& out, const Dims& input_size, const Tensor& weight,
                               const Tensor& grad_output, const Dims& stride = {1},
                               const Dims& padding = {0}, const Dims& dilation = {1},
                               std::int64_t groups = 1);

/// The gradient of that convolution along its weight. That of the bias is a `sum`.
GEMS_API Tensor conv2d_weight(const Tensor& input, const Dims& weight_size,
                              const Tensor& grad_output, const Dims& stride = {1},
                              const Dims& padding = {0}, const Dims& dilation = {1},
                              std::int64_t groups = 1);
GEMS_API void conv2d_weight_out(const Tensor& out, const Tensor& input, const Dims& weight_size,
                                const Tensor& grad_output, const Dims& stride = {1},
                                const Dims& padding = {0}, const Dims& dilation = {1},
                                std::int64_t groups = 1);

/// The largest pixel of each window, or NaN. The stride defaults to the window's size.
GEMS_API Tensor max_pool2d(const Tensor& input, const Dims& kernel_size, const Dims& stride = {},
                           const Dims& padding = {0}, const Dims& dilation = {1},
                           bool ceil_mode = false);
GEMS_API void max_pool2d_out(const Tensor& out, const Tensor& input, const Dims& kernel_size,
                             const Dims& stride = {}, const Dims& padding = {0},
                             const Dims& dilation = {1}, bool ceil_mode = false);

/// The gradient of max_pool2d. Each of `indices` must lie in its window, as those of the forward
/// call do.
GEMS_API Tensor max_pool2d_backward(const Tensor& grad_output, const Tensor& input,
                                    const Tensor& indices, const Dims& kernel_size,
                                    const Dims& stride = {}, const Dims& padding = {0},
                                    const Dims& dilation = {1}, bool ceil_mode = false);
GEMS_API void max_pool2d_backward_out(const Tensor& out, const Tensor& grad_output,
                                      const Tensor& input, const Tensor& indices,
                                      const Dims& kernel_size, const Dims& stride = {},
                                      const Dims& padding = {0}, const Dims& dilation = {1},
                                      bool ceil_mode = false);

/// `max_pool2d`, and each such pixel's row-major place in its image. A dilated window that is all
/// padding gives -1.
GEMS_API std::array<Tensor, 2> max_pool2d_with_indices(const Tensor& input, const Dims& kernel_size,
                                                       const Dims& stride = {},
                                                       const Dims& padding = {0},
                                                       const Dims& dilation = {1},
                                                       bool ceil_mode = false);
GEMS_API void max_pool2d_with_indices_out(const std::array<Tensor, 2>& out, const Tensor& input,
                                          const Dims& kernel_size, const Dims& stride = {},
                                          const Dims& padding = {0}, const Dims& dilation = {1},
                                          bool ceil_mode = false);

}  // namespace gems
