// `./dev operators` writes this file from the registry.

#include "gems/ops/vision.h"

#include "ops/functions/builtin.h"

namespace gems {

using namespace ops::builtin;

Tensor adaptive_avg_pool2d(const Tensor& input, const Dims& output_size) {
  return only(op<"adaptive_avg_pool2d">({input, output_size}));
}
void adaptive_avg_pool2d_out(const Tensor& out, const Tensor& input, const Dims& output_size) {
  op<"adaptive_avg_pool2d">.into({&out, 1}, {input, output_size});
}

Tensor adaptive_avg_pool2d_backward(const Tensor& grad_output, const Tensor& input) {
  return only(op<"adaptive_avg_pool2d_backward">({grad_output, input}));
}
void adaptive_avg_pool2d_backward_out(const Tensor& out, const Tensor& grad_output,
                                      const Tensor& input) {
  op<"adaptive_avg_pool2d_backward">.into({&out, 1}, {grad_output, input});
}

Tensor avg_pool2d(const Tensor& input, const Dims& kernel_size, const Dims& stride,
                  const Dims& padding, bool ceil_mode, bool count_include_pad,
                  std::optional<std::int64_t> divisor_override) {
  return only(op<"avg_pool2d">(
      {input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override}));
}
void avg_pool2d_out(const Tensor& out, const Tensor& input, const Dims& kernel_size,
                    const Dims& stride, const Dims& padding, bool ceil_mode, bool count_include_pad,
                    std::optional<std::int64_t> divisor_override) {
  op<"avg_pool2d">.into({&out, 1}, {input, kernel_size, stride, padding, ceil_mode,
                                    count_include_pad, divisor_override});
}

Tensor avg_pool2d_backward(const Tensor& grad_output, const Tensor& input, const Dims& kernel_size,
                           const Dims& stride, const Dims& padding, bool ceil_mode,
                           bool count_include_pad, std::optional<std::int64_t> divisor_override) {
  return only(op<"avg_pool2d_backward">({grad_output, input, kernel_size, stride, padding,
                                         ceil_mode, count_include_pad, divisor_override}));
}
void avg_pool2d_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& input,
                             const Dims& kernel_size, const Dims& stride, const Dims& padding,
                             bool ceil_mode, bool count_include_pad,
                             std::optional<std::int64_t> divisor_override) {
  op<"avg_pool2d_backward">.into({&out, 1}, {grad_output, input, kernel_size, stride, padding,
                                             ceil_mode, count_include_pad, divisor_override});
}

Tensor conv1d(const Tensor& input, const Tensor& weight, const OptionalTensor& bias,
              const Dims& stride, const Dims& padding, const Dims& dilation, std::int64_t groups) {
  return only(op<"conv1d">({input, weight, bias, stride, padding, dilation, groups}));
}
void conv1d_out(const Tensor& out, const Tensor& input, const Tensor& weight,
                const OptionalTensor& bias, const Dims& stride, const Dims& padding,
                const Dims& dilation, std::int64_t groups) {
  op<"conv1d">.into({&out, 1}, {input, weight, bias, stride, padding, dilation, groups});
}

Tensor conv1d_input(const Dims& input_size, const Tensor& weight, const Tensor& grad_output,
                    const Dims& stride, const Dims& padding, const Dims& dilation,
                    std::int64_t groups) {
  return only(
      op<"conv1d_input">({input_size, weight, grad_output, stride, padding, dilation, groups}));
}
void conv1d_input_out(const Tensor& out, const Dims& input_size, const Tensor& weight,
                      const Tensor& grad_output, const Dims& stride, const Dims& padding,
                      const Dims& dilation, std::int64_t groups) {
  op<"conv1d_input">.into({&out, 1},
                          {input_size, weight, grad_output, stride, padding, dilation, groups});
}

Tensor conv1d_weight(const Tensor& input, const Dims& weight_size, const Tensor& grad_output,
                     const Dims& stride, const Dims& padding, const Dims& dilation,
                     std::int64_t groups) {
  return only(
      op<"conv1d_weight">({input, weight_size, grad_output, stride, padding, dilation, groups}));
}
void conv1d_weight_out(const Tensor& out, const Tensor& input, const Dims& weight_size,
                       const Tensor& grad_output, const Dims& stride, const Dims& padding,
                       const Dims& dilation, std::int64_t groups) {
  op<"conv1d_weight">.into({&out, 1},
                           {input, weight_size, grad_output, stride, padding, dilation, groups});
}

Tensor conv2d(const Tensor& input, const Tensor& weight, const OptionalTensor& bias,
              const Dims& stride, const Dims& padding, const Dims& dilation, std::int64_t groups) {
  return only(op<"conv2d">({input, weight, bias, stride, padding, dilation, groups}));
}
void conv2d_out(const Tensor& out, const Tensor& input, const Tensor& weight,
                const OptionalTensor& bias, const Dims& stride, const Dims& padding,
                const Dims& dilation, std::int64_t groups) {
  op<"conv2d">.into({&out, 1}, {input, weight, bias, stride, padding, dilation, groups});
}

Tensor conv2d_input(const Dims& input_size, const Tensor& weight, const Tensor& grad_output,
                    const Dims& stride, const Dims& padding, const Dims& dilation,
                    std::int64_t groups) {
  return only(
      op<"conv2d_input">({input_size, weight, grad_output, stride, padding, dilation, groups}));
}
void conv2d_input_out(const Tensor& out, const Dims& input_size, const Tensor& weight,
                      const Tensor& grad_output, const Dims& stride, const Dims& padding,
                      const Dims& dilation, std::int64_t groups) {
  op<"conv2d_input">.into({&out, 1},
                          {input_size, weight, grad_output, stride, padding, dilation, groups});
}

Tensor conv2d_weight(const Tensor& input, const Dims& weight_size, const Tensor& grad_output,
                     const Dims& stride, const Dims& padding, const Dims& dilation,
                     std::int64_t groups) {
  return only(
      op<"conv2d_weight">({input, weight_size, grad_output, stride, padding, dilation, groups}));
}
void conv2d_weight_out(const Tensor& out, const Tensor& input, const Dims& weight_size,
                       const Tensor& grad_output, const Dims& stride, const Dims& padding,
                       const Dims& dilation, std::int64_t groups) {
  op<"conv2d_weight">.into({&out, 1},
                           {input, weight_size, grad_output, stride, padding, dilation, groups});
}

Tensor max_pool2d(const Tensor& input, const Dims& kernel_size, const Dims& stride,
                  const Dims& padding, const Dims& dilation, bool ceil_mode) {
  return only(op<"max_pool2d">({input, kernel_size, stride, padding, dilation, ceil_mode}));
}
void max_pool2d_out(const Tensor& out, const Tensor& input, const Dims& kernel_size,
                    const Dims& stride, const Dims& padding, const Dims& dilation, bool ceil_mode) {
  op<"max_pool2d">.into({&out, 1}, {input, kernel_size, stride, padding, dilation, ceil_mode});
}

Tensor max_pool2d_backward(const Tensor& grad_output, const Tensor& input, const Tensor& indices,
                           const Dims& kernel_size, const Dims& stride, const Dims& padding,
                           const Dims& dilation, bool ceil_mode) {
  return only(op<"max_pool2d_backward">(
      {grad_output, input, indices, kernel_size, stride, padding, dilation, ceil_mode}));
}
void max_pool2d_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& input,
                             const Tensor& indices, const Dims& kernel_size, const Dims& stride,
                             const Dims& padding, const Dims& dilation, bool ceil_mode) {
  op<"max_pool2d_backward">.into(
      {&out, 1}, {grad_output, input, indices, kernel_size, stride, padding, dilation, ceil_mode});
}

std::array<Tensor, 2> max_pool2d_with_indices(const Tensor& input, const Dims& kernel_size,
                                              const Dims& stride, const Dims& padding,
                                              const Dims& dilation, bool ceil_mode) {
  return several<2>(
      op<"max_pool2d_with_indices">({input, kernel_size, stride, padding, dilation, ceil_mode}));
}
void max_pool2d_with_indices_out(const std::array<Tensor, 2>& out, const Tensor& input,
                                 const Dims& kernel_size, const Dims& stride, const Dims& padding,
                                 const Dims& dilation, bool ceil_mode) {
  op<"max_pool2d_with_indices">.into(out,
                                     {input, kernel_size, stride, padding, dilation, ceil_mode});
}

}  // namespace gems
