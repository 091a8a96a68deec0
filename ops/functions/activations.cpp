// `./dev operators` writes this file from the registry.

#include "gems/ops/activations.h"

#include "ops/functions/builtin.h"

namespace gems {

using namespace ops::builtin;

Tensor elu(const Tensor& input, Scalar alpha, Scalar scale, Scalar input_scale) {
  return only(op<"elu">({input, alpha, scale, input_scale}));
}
void elu_out(const Tensor& out, const Tensor& input, Scalar alpha, Scalar scale,
             Scalar input_scale) {
  op<"elu">.into({&out, 1}, {input, alpha, scale, input_scale});
}

Tensor elu_backward(const Tensor& grad_output, const Tensor& input, Scalar alpha, Scalar scale,
                    Scalar input_scale, bool is_result) {
  return only(op<"elu_backward">({grad_output, input, alpha, scale, input_scale, is_result}));
}
void elu_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& input,
                      Scalar alpha, Scalar scale, Scalar input_scale, bool is_result) {
  op<"elu_backward">.into({&out, 1}, {grad_output, input, alpha, scale, input_scale, is_result});
}

Tensor gelu(const Tensor& input, std::string_view approximate) {
  return only(op<"gelu">({input, approximate}));
}
void gelu_out(const Tensor& out, const Tensor& input, std::string_view approximate) {
  op<"gelu">.into({&out, 1}, {input, approximate});
}

Tensor gelu_backward(const Tensor& grad_output, const Tensor& input, std::string_view approximate) {
  return only(op<"gelu_backward">({grad_output, input, approximate}));
}
void gelu_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& input,
                       std::string_view approximate) {
  op<"gelu_backward">.into({&out, 1}, {grad_output, input, approximate});
}

Tensor leaky_relu(const Tensor& input, Scalar negative_slope) {
  return only(op<"leaky_relu">({input, negative_slope}));
}
void leaky_relu_out(const Tensor& out, const Tensor& input, Scalar negative_slope) {
  op<"leaky_relu">.into({&out, 1}, {input, negative_slope});
}

Tensor leaky_relu_backward(const Tensor& grad_output, const Tensor& input, Scalar negative_slope) {
  return only(op<"leaky_relu_backward">({grad_output, input, negative_slope}));
}
void leaky_relu_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& input,
                             Scalar negative_slope) {
  op<"leaky_relu_backward">.into({&out, 1}, {grad_output, input, negative_slope});
}

Tensor relu(const Tensor& input) { return only(op<"relu">({input})); }
void relu_out(const Tensor& out, const Tensor& input) { op<"relu">.into({&out, 1}, {input}); }

Tensor relu_backward(const Tensor& grad_output, const Tensor& input) {
  return only(op<"relu_backward">({grad_output, input}));
}
void relu_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& input) {
  op<"relu_backward">.into({&out, 1}, {grad_output, input});
}

Tensor sigmoid(const Tensor& input) { return only(op<"sigmoid">({input})); }
void sigmoid_out(const Tensor& out, const Tensor& input) { op<"sigmoid">.into({&out, 1}, {input}); }

Tensor sigmoid_backward(const Tensor& grad_output, const Tensor& output) {
  return only(op<"sigmoid_backward">({grad_output, output}));
}
void sigmoid_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& output) {
  op<"sigmoid_backward">.into({&out, 1}, {grad_output, output});
}

Tensor silu(const Tensor& input) { return only(op<"silu">({input})); }
void silu_out(const Tensor& out, const Tensor& input) { op<"silu">.into({&out, 1}, {input}); }

Tensor silu_backward(const Tensor& grad_output, const Tensor& input) {
  return only(op<"silu_backward">({grad_output, input}));
}
void silu_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& input) {
  op<"silu_backward">.into({&out, 1}, {grad_output, input});
}

Tensor softplus(const Tensor& input, Scalar beta, Scalar threshold) {
  return only(op<"softplus">({input, beta, threshold}));
}
void softplus_out(const Tensor& out, const Tensor& input, Scalar beta, Scalar threshold) {
  op<"softplus">.into({&out, 1}, {input, beta, threshold});
}

Tensor softplus_backward(const Tensor& grad_output, const Tensor& input, Scalar beta,
                         Scalar threshold) {
  return only(op<"softplus_backward">({grad_output, input, beta, threshold}));
}
void softplus_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& input,
                           Scalar beta, Scalar threshold) {
  op<"softplus_backward">.into({&out, 1}, {grad_output, input, beta, threshold});
}

Tensor tanh(const Tensor& input) { return only(op<"tanh">({input})); }
void tanh_out(const Tensor& out, const Tensor& input) { op<"tanh">.into({&out, 1}, {input}); }

Tensor tanh_backward(const Tensor& grad_output, const Tensor& output) {
  return only(op<"tanh_backward">({grad_output, output}));
}
void tanh_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& output) {
  op<"tanh_backward">.into({&out, 1}, {grad_output, output});
}

}  // namespace gems
