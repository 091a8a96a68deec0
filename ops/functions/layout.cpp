// `./dev operators` writes this file from the registry.

#include "gems/ops/layout.h"

#include "ops/functions/builtin.h"

namespace gems {

using namespace ops::builtin;

Tensor arange(Scalar start, std::optional<Scalar> end, Scalar step, std::optional<DType> dtype) {
  return only(op<"arange">({start, end, step, dtype}));
}
void arange_out(const Tensor& out, Scalar start, std::optional<Scalar> end, Scalar step) {
  op<"arange">.into({&out, 1}, {start, end, step, std::nullopt});
}

Tensor cat(const TensorList& tensors, std::int64_t dim) { return only(op<"cat">({tensors, dim})); }
void cat_out(const Tensor& out, const TensorList& tensors, std::int64_t dim) {
  op<"cat">.into({&out, 1}, {tensors, dim});
}

Tensor copy(const Tensor& input, const OptionalTensor& src, std::optional<DType> dtype) {
  return only(op<"copy">({input, src, dtype}));
}
void copy_out(const Tensor& out, const Tensor& input, const OptionalTensor& src) {
  op<"copy">.into({&out, 1}, {input, src, std::nullopt});
}

Tensor flip(const Tensor& input, const Dims& dims) { return only(op<"flip">({input, dims})); }
void flip_out(const Tensor& out, const Tensor& input, const Dims& dims) {
  op<"flip">.into({&out, 1}, {input, dims});
}

Tensor full(const Dims& size, Scalar fill_value, std::optional<DType> dtype) {
  return only(op<"full">({size, fill_value, dtype}));
}
void full_out(const Tensor& out, const Dims& size, Scalar fill_value) {
  op<"full">.into({&out, 1}, {size, fill_value, std::nullopt});
}

Tensor pad(const Tensor& input, const Dims& pad, std::string_view mode,
           std::optional<Scalar> value) {
  return only(op<"pad">({input, pad, mode, value}));
}
void pad_out(const Tensor& out, const Tensor& input, const Dims& pad, std::string_view mode,
             std::optional<Scalar> value) {
  op<"pad">.into({&out, 1}, {input, pad, mode, value});
}

Tensor repeat(const Tensor& input, const Dims& repeats) {
  return only(op<"repeat">({input, repeats}));
}
void repeat_out(const Tensor& out, const Tensor& input, const Dims& repeats) {
  op<"repeat">.into({&out, 1}, {input, repeats});
}

Tensor stack(const TensorList& tensors, std::int64_t dim) {
  return only(op<"stack">({tensors, dim}));
}
void stack_out(const Tensor& out, const TensorList& tensors, std::int64_t dim) {
  op<"stack">.into({&out, 1}, {tensors, dim});
}

Tensor tril(const Tensor& input, std::int64_t diagonal) {
  return only(op<"tril">({input, diagonal}));
}
void tril_out(const Tensor& out, const Tensor& input, std::int64_t diagonal) {
  op<"tril">.into({&out, 1}, {input, diagonal});
}

Tensor triu(const Tensor& input, std::int64_t diagonal) {
  return only(op<"triu">({input, diagonal}));
}
void triu_out(const Tensor& out, const Tensor& input, std::int64_t diagonal) {
  op<"triu">.into({&out, 1}, {input, diagonal});
}

}  // namespace gems
