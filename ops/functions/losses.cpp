// `./dev operators` writes this file from the registry.

#include "gems/ops/losses.h"

#include "ops/functions/builtin.h"

namespace gems {

using namespace ops::builtin;

Tensor cross_entropy(const Tensor& input, const Tensor& target, const OptionalTensor& weight,
                     std::int64_t ignore_index, std::string_view reduction,
                     double label_smoothing) {
  return only(
      op<"cross_entropy">({input, target, weight, ignore_index, reduction, label_smoothing}));
}
void cross_entropy_out(const Tensor& out, const Tensor& input, const Tensor& target,
                       const OptionalTensor& weight, std::int64_t ignore_index,
                       std::string_view reduction, double label_smoothing) {
  op<"cross_entropy">.into({&out, 1},
                           {input, target, weight, ignore_index, reduction, label_smoothing});
}

Tensor cross_entropy_backward(const Tensor& grad_output, const Tensor& input, const Tensor& target,
                              const OptionalTensor& weight, std::int64_t ignore_index,
                              std::string_view reduction, double label_smoothing) {
  return only(op<"cross_entropy_backward">(
      {grad_output, input, target, weight, ignore_index, reduction, label_smoothing}));
}
void cross_entropy_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& input,
                                const Tensor& target, const OptionalTensor& weight,
                                std::int64_t ignore_index, std::string_view reduction,
                                double label_smoothing) {
  op<"cross_entropy_backward">.into(
      {&out, 1}, {grad_output, input, target, weight, ignore_index, reduction, label_smoothing});
}

Tensor mse_loss(const Tensor& input, const Tensor& target, std::string_view reduction) {
  return only(op<"mse_loss">({input, target, reduction}));
}
void mse_loss_out(const Tensor& out, const Tensor& input, const Tensor& target,
                  std::string_view reduction) {
  op<"mse_loss">.into({&out, 1}, {input, target, reduction});
}

Tensor mse_loss_backward(const Tensor& grad_output, const Tensor& input, const Tensor& target,
                         std::string_view reduction) {
  return only(op<"mse_loss_backward">({grad_output, input, target, reduction}));
}
void mse_loss_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& input,
                           const Tensor& target, std::string_view reduction) {
  op<"mse_loss_backward">.into({&out, 1}, {grad_output, input, target, reduction});
}

Tensor nll_loss(const Tensor& input, const Tensor& target, const OptionalTensor& weight,
                std::int64_t ignore_index, std::string_view reduction) {
  return only(op<"nll_loss">({input, target, weight, ignore_index, reduction}));
}
void nll_loss_out(const Tensor& out, const Tensor& input, const Tensor& target,
                  const OptionalTensor& weight, std::int64_t ignore_index,
                  std::string_view reduction) {
  op<"nll_loss">.into({&out, 1}, {input, target, weight, ignore_index, reduction});
}

Tensor nll_loss_backward(const Tensor& grad_output, const Tensor& input, const Tensor& target,
                         const OptionalTensor& weight, std::int64_t ignore_index,
                         std::string_view reduction) {
  return only(
      op<"nll_loss_backward">({grad_output, input, target, weight, ignore_index, reduction}));
}
void nll_loss_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& input,
                           const Tensor& target, const OptionalTensor& weight,
                           std::int64_t ignore_index, std::string_view reduction) {
  op<"nll_loss_backward">.into({&out, 1},
                               {grad_output, input, target, weight, ignore_index, reduction});
}

std::array<Tensor, 2> nll_loss_forward(const Tensor& input, const Tensor& target,
                                       const OptionalTensor& weight, std::int64_t ignore_index,
                                       std::string_view reduction) {
  return several<2>(op<"nll_loss_forward">({input, target, weight, ignore_index, reduction}));
}
void nll_loss_forward_out(const std::array<Tensor, 2>& out, const Tensor& input,
                          const Tensor& target, const OptionalTensor& weight,
                          std::int64_t ignore_index, std::string_view reduction) {
  op<"nll_loss_forward">.into(out, {input, target, weight, ignore_index, reduction});
}

}  // namespace gems
