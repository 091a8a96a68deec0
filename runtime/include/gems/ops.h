// The operators. Each has PyTorch's arguments and meaning, runs where its tensors are, and takes
// any strides. `f` returns a new row-major tensor; `f_out` writes into `out`, which must have the
// result's shape and, unless said otherwise below, its type. It may overlap the inputs.
#pragma once

#include <optional>
#include <string_view>

#include "gems/argument.h"

namespace gems {

/// A tensor or a number.
struct Operand : Argument {
  Operand(const Tensor& tensor) : Argument(tensor) {}
  template <std::convertible_to<Scalar> T>
  Operand(T number) : Argument(Scalar(number)) {}
};

/// A tensor, or `{}` for none.
struct OptionalTensor : Argument {
  OptionalTensor() = default;
  OptionalTensor(std::nullopt_t) {}
  OptionalTensor(const Tensor& tensor) : Argument(tensor) {}
  OptionalTensor(const std::optional<Tensor>& maybe) : Argument(maybe) {}
};

// Pointwise. Inputs broadcast and are promoted; `out` may be of any type of the same or a higher
// kind (bool, integer, real).

/// `input + alpha * other`.
GEMS_API Tensor add(const Operand& input, const Operand& other, Scalar alpha = 1);
GEMS_API void add_out(const Tensor& out, const Operand& input, const Operand& other,
                      Scalar alpha = 1);

/// `input * other`.
GEMS_API Tensor mul(const Operand& input, const Operand& other);
GEMS_API void mul_out(const Tensor& out, const Operand& input, const Operand& other);

/// The Gaussian error linear unit; `approximate` is "none" or "tanh".
GEMS_API Tensor gelu(const Tensor& input, std::string_view approximate = "none");
GEMS_API void gelu_out(const Tensor& out, const Tensor& input,
                       std::string_view approximate = "none");

/// `input * sigmoid(input)`.
GEMS_API Tensor silu(const Tensor& input);
GEMS_API void silu_out(const Tensor& out, const Tensor& input);

/// A copy, cast to `dtype`. Reals round to nearest even, or toward zero if they become integers.
GEMS_API Tensor copy(const Tensor& input, std::optional<DType> dtype = {});
/// Broadcasts `input` to the shape of `out`, and casts it to that type, whatever it is.
GEMS_API void copy_out(const Tensor& out, const Tensor& input);

// Reductions. An empty `dim` stands for all dimensions.

/// The sum, as `dtype` if that is given; integers and booleans otherwise sum to i64.
GEMS_API Tensor sum(const Tensor& input, const Dims& dim = {}, bool keepdim = false,
                    std::optional<DType> dtype = {});
/// Sums as the type of `out`.
GEMS_API void sum_out(const Tensor& out, const Tensor& input, const Dims& dim = {},
                      bool keepdim = false);

/// The largest element, or NaN if there is one.
GEMS_API Tensor amax(const Tensor& input, const Dims& dim = {}, bool keepdim = false);
GEMS_API void amax_out(const Tensor& out, const Tensor& input, const Dims& dim = {},
                       bool keepdim = false);

/// The i64 index of the first largest element or first NaN; without `dim`, in row-major order.
GEMS_API Tensor argmax(const Tensor& input, std::optional<std::int64_t> dim = {},
                       bool keepdim = false);
GEMS_API void argmax_out(const Tensor& out, const Tensor& input,
                         std::optional<std::int64_t> dim = {}, bool keepdim = false);

// Normalisations.

/// `exp(input)`, scaled to sum to 1 along `dim`. The input is first cast to `dtype`.
GEMS_API Tensor softmax(const Tensor& input, std::int64_t dim = -1,
                        std::optional<DType> dtype = {});
/// Casts the input to the type of `out` first.
GEMS_API void softmax_out(const Tensor& out, const Tensor& input, std::int64_t dim = -1);

/// Scales to mean 0 and variance 1 over the last dimensions, then applies `weight` and `bias`.
GEMS_API Tensor layer_norm(const Tensor& input, const Dims& normalized_shape,
                           const OptionalTensor& weight = {}, const OptionalTensor& bias = {},
                           double eps = 1e-5);
GEMS_API void layer_norm_out(const Tensor& out, const Tensor& input, const Dims& normalized_shape,
                             const OptionalTensor& weight = {}, const OptionalTensor& bias = {},
                             double eps = 1e-5);

/// Scales to a root mean square of 1 over the last dimensions, then applies `weight`. `eps`
/// defaults to the machine epsilon of f32, or of f64 for such an input.
GEMS_API Tensor rms_norm(const Tensor& input, const Dims& normalized_shape,
                         const OptionalTensor& weight = {}, std::optional<double> eps = {});
GEMS_API void rms_norm_out(const Tensor& out, const Tensor& input, const Dims& normalized_shape,
                           const OptionalTensor& weight = {}, std::optional<double> eps = {});

// Products.

/// The matrix product. A vector counts as a row or a column, and leading dimensions broadcast.
GEMS_API Tensor matmul(const Tensor& input, const Tensor& other);
GEMS_API void matmul_out(const Tensor& out, const Tensor& input, const Tensor& other);

}  // namespace gems
