// `./dev operators` writes this file from the registry.

#include "gems/ops/normalization.h"

#include "ops/functions/builtin.h"

namespace gems {

using namespace ops::builtin;

Tensor batch_norm(const Tensor& input, const OptionalTensor& running_mean,
                  const OptionalTensor& running_var, const OptionalTensor& weight,
                  const OptionalTensor& bias, bool training, double momentum, double eps) {
  return only(
      op<"batch_norm">({input, running_mean, running_var, weight, bias, training, momentum, eps}));
}
void batch_norm_out(const Tensor& out, const Tensor& input, const OptionalTensor& running_mean,
                    const OptionalTensor& running_var, const OptionalTensor& weight,
                    const OptionalTensor& bias, bool training, double momentum, double eps) {
  op<"batch_norm">.into({&out, 1},
                        {input, running_mean, running_var, weight, bias, training, momentum, eps});
}

std::array<Tensor, 3> batch_norm_backward(const Tensor& grad_output, const Tensor& input,
                                          const Tensor& mean, const Tensor& rstd,
                                          const OptionalTensor& weight, bool training) {
  return several<3>(op<"batch_norm_backward">({grad_output, input, mean, rstd, weight, training}));
}
void batch_norm_backward_out(const std::array<Tensor, 3>& out, const Tensor& grad_output,
                             const Tensor& input, const Tensor& mean, const Tensor& rstd,
                             const OptionalTensor& weight, bool training) {
  op<"batch_norm_backward">.into(out, {grad_output, input, mean, rstd, weight, training});
}

Tensor group_norm(const Tensor& input, std::int64_t num_groups, const OptionalTensor& weight,
                  const OptionalTensor& bias, double eps) {
  return only(op<"group_norm">({input, num_groups, weight, bias, eps}));
}
void group_norm_out(const Tensor& out, const Tensor& input, std::int64_t num_groups,
                    const OptionalTensor& weight, const OptionalTensor& bias, double eps) {
  op<"group_norm">.into({&out, 1}, {input, num_groups, weight, bias, eps});
}

std::array<Tensor, 3> group_norm_backward(const Tensor& grad_output, const Tensor& input,
                                          std::int64_t num_groups, const Tensor& mean,
                                          const Tensor& rstd, const OptionalTensor& weight) {
  return several<3>(
      op<"group_norm_backward">({grad_output, input, num_groups, mean, rstd, weight}));
}
void group_norm_backward_out(const std::array<Tensor, 3>& out, const Tensor& grad_output,
                             const Tensor& input, std::int64_t num_groups, const Tensor& mean,
                             const Tensor& rstd, const OptionalTensor& weight) {
  op<"group_norm_backward">.into(out, {grad_output, input, num_groups, mean, rstd, weight});
}

Tensor layer_norm(const Tensor& input, const Dims& normalized_shape, const OptionalTensor& weight,
                  const OptionalTensor& bias, double eps) {
  return only(op<"layer_norm">({input, normalized_shape, weight, bias, eps}));
}
void layer_norm_out(const Tensor& out, const Tensor& input, const Dims& normalized_shape,
                    const OptionalTensor& weight, const OptionalTensor& bias, double eps) {
  op<"layer_norm">.into({&out, 1}, {input, normalized_shape, weight, bias, eps});
}

std::array<Tensor, 3> layer_norm_backward(const Tensor& grad_output, const Tensor& input,
                                          const Dims& normalized_shape, const Tensor& mean,
                                          const Tensor& rstd, const OptionalTensor& weight) {
  return several<3>(
      op<"layer_norm_backward">({grad_output, input, normalized_shape, mean, rstd, weight}));
}
void layer_norm_backward_out(const std::array<Tensor, 3>& out, const Tensor& grad_output,
                             const Tensor& input, const Dims& normalized_shape, const Tensor& mean,
                             const Tensor& rstd, const OptionalTensor& weight) {
  op<"layer_norm_backward">.into(out, {grad_output, input, normalized_shape, mean, rstd, weight});
}

Tensor log_softmax(const Tensor& input, std::int64_t dim, std::optional<DType> dtype) {
  return only(op<"log_softmax">({input, dim, dtype}));
}
void log_softmax_out(const Tensor& out, const Tensor& input, std::int64_t dim) {
  op<"log_softmax">.into({&out, 1}, {input, dim, std::nullopt});
}

Tensor log_softmax_backward(const Tensor& grad_output, const Tensor& output, std::int64_t dim) {
  return only(op<"log_softmax_backward">({grad_output, output, dim}));
}
void log_softmax_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& output,
                              std::int64_t dim) {
  op<"log_softmax_backward">.into({&out, 1}, {grad_output, output, dim});
}

std::array<Tensor, 3> native_batch_norm(const Tensor& input, const OptionalTensor& running_mean,
                                        const OptionalTensor& running_var,
                                        const OptionalTensor& weight, const OptionalTensor& bias,
                                        bool training, double momentum, double eps) {
  return several<3>(op<"native_batch_norm">(
      {input, running_mean, running_var, weight, bias, training, momentum, eps}));
}
void native_batch_norm_out(const std::array<Tensor, 3>& out, const Tensor& input,
                           const OptionalTensor& running_mean, const OptionalTensor& running_var,
                           const OptionalTensor& weight, const OptionalTensor& bias, bool training,
                           double momentum, double eps) {
  op<"native_batch_norm">.into(
      out, {input, running_mean, running_var, weight, bias, training, momentum, eps});
}

std::array<Tensor, 3> native_group_norm(const Tensor& input, std::int64_t num_groups,
                                        const OptionalTensor& weight, const OptionalTensor& bias,
                                        double eps) {
  return several<3>(op<"native_group_norm">({input, num_groups, weight, bias, eps}));
}
void native_group_norm_out(const std::array<Tensor, 3>& out, const Tensor& input,
                           std::int64_t num_groups, const OptionalTensor& weight,
                           const OptionalTensor& bias, double eps) {
  op<"native_group_norm">.into(out, {input, num_groups, weight, bias, eps});
}

std::array<Tensor, 3> native_layer_norm(const Tensor& input, const Dims& normalized_shape,
                                        const OptionalTensor& weight, const OptionalTensor& bias,
                                        double eps) {
  return several<3>(op<"native_layer_norm">({input, normalized_shape, weight, bias, eps}));
}
void native_layer_norm_out(const std::array<Tensor, 3>& out, const Tensor& input,
                           const Dims& normalized_shape, const OptionalTensor& weight,
                           const OptionalTensor& bias, double eps) {
  op<"native_layer_norm">.into(out, {input, normalized_shape, weight, bias, eps});
}

Tensor rms_norm(const Tensor& input, const Dims& normalized_shape, const OptionalTensor& weight,
                std::optional<double> eps) {
  return only(op<"rms_norm">({input, normalized_shape, weight, eps}));
}
void rms_norm_out(const Tensor& out, const Tensor& input, const Dims& normalized_shape,
                  const OptionalTensor& weight, std::optional<double> eps) {
  op<"rms_norm">.into({&out, 1}, {input, normalized_shape, weight, eps});
}

std::array<Tensor, 2> rms_norm_backward(const Tensor& grad_output, const Tensor& input,
                                        const Dims& normalized_shape, const OptionalTensor& weight,
                                        std::optional<double> eps) {
  return several<2>(op<"rms_norm_backward">({grad_output, input, normalized_shape, weight, eps}));
}
void rms_norm_backward_out(const std::array<Tensor, 2>& out, const Tensor& grad_output,
                           const Tensor& input, const Dims& normalized_shape,
                           const OptionalTensor& weight, std::optional<double> eps) {
  op<"rms_norm_backward">.into(out, {grad_output, input, normalized_shape, weight, eps});
}

Tensor softmax(const Tensor& input, std::int64_t dim, std::optional<DType> dtype) {
  return only(op<"softmax">({input, dim, dtype}));
}
void softmax_out(const Tensor& out, const Tensor& input, std::int64_t dim) {
  op<"softmax">.into({&out, 1}, {input, dim, std::nullopt});
}

Tensor softmax_backward(const Tensor& grad_output, const Tensor& output, std::int64_t dim) {
  return only(op<"softmax_backward">({grad_output, output, dim}));
}
void softmax_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& output,
                          std::int64_t dim) {
  op<"softmax_backward">.into({&out, 1}, {grad_output, output, dim});
}

}  // namespace gems
