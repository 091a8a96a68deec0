// `./dev operators` writes this file from the registry.

#include "gems/ops/random.h"

#include "ops/functions/builtin.h"

namespace gems {

using namespace ops::builtin;

Tensor bernoulli(const Operand& input, const Dims& size, std::optional<DType> dtype,
                 std::optional<std::int64_t> seed, std::int64_t offset) {
  return only(op<"bernoulli">({input, size, dtype, seed, offset}));
}
void bernoulli_out(const Tensor& out, const Operand& input, const Dims& size,
                   std::optional<std::int64_t> seed, std::int64_t offset) {
  op<"bernoulli">.into({&out, 1}, {input, size, std::nullopt, seed, offset});
}

Tensor dropout(const Tensor& input, double p, bool training, std::optional<std::int64_t> seed,
               std::int64_t offset) {
  return only(op<"dropout">({input, p, training, seed, offset}));
}
void dropout_out(const Tensor& out, const Tensor& input, double p, bool training,
                 std::optional<std::int64_t> seed, std::int64_t offset) {
  op<"dropout">.into({&out, 1}, {input, p, training, seed, offset});
}

Tensor dropout_backward(const Tensor& grad_output, const Tensor& mask, double scale) {
  return only(op<"dropout_backward">({grad_output, mask, scale}));
}
void dropout_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& mask,
                          double scale) {
  op<"dropout_backward">.into({&out, 1}, {grad_output, mask, scale});
}

Tensor exponential(const Dims& size, double lambd, std::optional<DType> dtype,
                   std::optional<std::int64_t> seed, std::int64_t offset) {
  return only(op<"exponential">({size, lambd, dtype, seed, offset}));
}
void exponential_out(const Tensor& out, const Dims& size, double lambd,
                     std::optional<std::int64_t> seed, std::int64_t offset) {
  op<"exponential">.into({&out, 1}, {size, lambd, std::nullopt, seed, offset});
}

Tensor multinomial(const Tensor& input, std::int64_t num_samples, bool replacement,
                   std::optional<std::int64_t> seed, std::int64_t offset) {
  return only(op<"multinomial">({input, num_samples, replacement, seed, offset}));
}
void multinomial_out(const Tensor& out, const Tensor& input, std::int64_t num_samples,
                     bool replacement, std::optional<std::int64_t> seed, std::int64_t offset) {
  op<"multinomial">.into({&out, 1}, {input, num_samples, replacement, seed, offset});
}

std::array<Tensor, 2> native_dropout(const Tensor& input, double p, bool training,
                                     std::optional<std::int64_t> seed, std::int64_t offset) {
  return several<2>(op<"native_dropout">({input, p, training, seed, offset}));
}
void native_dropout_out(const std::array<Tensor, 2>& out, const Tensor& input, double p,
                        bool training, std::optional<std::int64_t> seed, std::int64_t offset) {
  op<"native_dropout">.into(out, {input, p, training, seed, offset});
}

Tensor normal(const Operand& mean, const Operand& std, const Dims& size, std::optional<DType> dtype,
              std::optional<std::int64_t> seed, std::int64_t offset) {
  return only(op<"normal">({mean, std, size, dtype, seed, offset}));
}
void normal_out(const Tensor& out, const Operand& mean, const Operand& std, const Dims& size,
                std::optional<std::int64_t> seed, std::int64_t offset) {
  op<"normal">.into({&out, 1}, {mean, std, size, std::nullopt, seed, offset});
}

Tensor uniform(const Dims& size, double low, double high, std::optional<DType> dtype,
               std::optional<std::int64_t> seed, std::int64_t offset) {
  return only(op<"uniform">({size, low, high, dtype, seed, offset}));
}
void uniform_out(const Tensor& out, const Dims& size, double low, double high,
                 std::optional<std::int64_t> seed, std::int64_t offset) {
  op<"uniform">.into({&out, 1}, {size, low, high, std::nullopt, seed, offset});
}

}  // namespace gems
