// `./dev operators` writes this file from the registry.

#include "gems/ops/indexing.h"

#include "ops/functions/builtin.h"

namespace gems {

using namespace ops::builtin;

Tensor embedding(const Tensor& input, const Tensor& weight,
                 std::optional<std::int64_t> padding_idx) {
  return only(op<"embedding">({input, weight, padding_idx}));
}
void embedding_out(const Tensor& out, const Tensor& input, const Tensor& weight,
                   std::optional<std::int64_t> padding_idx) {
  op<"embedding">.into({&out, 1}, {input, weight, padding_idx});
}

Tensor embedding_backward(const Tensor& grad_output, const Tensor& input, std::int64_t num_weights,
                          std::optional<std::int64_t> padding_idx, bool scale_grad_by_freq) {
  return only(
      op<"embedding_backward">({grad_output, input, num_weights, padding_idx, scale_grad_by_freq}));
}
void embedding_backward_out(const Tensor& out, const Tensor& grad_output, const Tensor& input,
                            std::int64_t num_weights, std::optional<std::int64_t> padding_idx,
                            bool scale_grad_by_freq) {
  op<"embedding_backward">.into({&out, 1},
                                {grad_output, input, num_weights, padding_idx, scale_grad_by_freq});
}

Tensor gather(const Tensor& input, std::int64_t dim, const Tensor& index) {
  return only(op<"gather">({input, dim, index}));
}
void gather_out(const Tensor& out, const Tensor& input, std::int64_t dim, const Tensor& index) {
  op<"gather">.into({&out, 1}, {input, dim, index});
}

Tensor index(const Tensor& input, const TensorList& indices) {
  return only(op<"index">({input, indices}));
}
void index_out(const Tensor& out, const Tensor& input, const TensorList& indices) {
  op<"index">.into({&out, 1}, {input, indices});
}

Tensor index_add(const Tensor& input, std::int64_t dim, const Tensor& index, const Tensor& source,
                 Scalar alpha) {
  return only(op<"index_add">({input, dim, index, source, alpha}));
}
void index_add_out(const Tensor& out, const Tensor& input, std::int64_t dim, const Tensor& index,
                   const Tensor& source, Scalar alpha) {
  op<"index_add">.into({&out, 1}, {input, dim, index, source, alpha});
}

Tensor index_put(const Tensor& input, const TensorList& indices, const Tensor& values,
                 bool accumulate) {
  return only(op<"index_put">({input, indices, values, accumulate}));
}
void index_put_out(const Tensor& out, const Tensor& input, const TensorList& indices,
                   const Tensor& values, bool accumulate) {
  op<"index_put">.into({&out, 1}, {input, indices, values, accumulate});
}

Tensor index_select(const Tensor& input, std::int64_t dim, const Tensor& index) {
  return only(op<"index_select">({input, dim, index}));
}
void index_select_out(const Tensor& out, const Tensor& input, std::int64_t dim,
                      const Tensor& index) {
  op<"index_select">.into({&out, 1}, {input, dim, index});
}

Tensor masked_select(const Tensor& input, const Tensor& mask, std::optional<std::int64_t> size) {
  return only(op<"masked_select">({input, mask, size}));
}
void masked_select_out(const Tensor& out, const Tensor& input, const Tensor& mask,
                       std::optional<std::int64_t> size) {
  op<"masked_select">.into({&out, 1}, {input, mask, size});
}

Tensor nonzero(const Tensor& input, std::optional<std::int64_t> size) {
  return only(op<"nonzero">({input, size}));
}
void nonzero_out(const Tensor& out, const Tensor& input, std::optional<std::int64_t> size) {
  op<"nonzero">.into({&out, 1}, {input, size});
}

Tensor scatter(const Tensor& input, std::int64_t dim, const Tensor& index, const Operand& src) {
  return only(op<"scatter">({input, dim, index, src}));
}
void scatter_out(const Tensor& out, const Tensor& input, std::int64_t dim, const Tensor& index,
                 const Operand& src) {
  op<"scatter">.into({&out, 1}, {input, dim, index, src});
}

Tensor scatter_add(const Tensor& input, std::int64_t dim, const Tensor& index, const Operand& src) {
  return only(op<"scatter_add">({input, dim, index, src}));
}
void scatter_add_out(const Tensor& out, const Tensor& input, std::int64_t dim, const Tensor& index,
                     const Operand& src) {
  op<"scatter_add">.into({&out, 1}, {input, dim, index, src});
}

std::array<Tensor, 2> sort(const Tensor& input, std::int64_t dim, bool descending, bool stable) {
  return several<2>(op<"sort">({input, dim, descending, stable}));
}
void sort_out(const std::array<Tensor, 2>& out, const Tensor& input, std::int64_t dim,
              bool descending, bool stable) {
  op<"sort">.into(out, {input, dim, descending, stable});
}

std::array<Tensor, 2> topk(const Tensor& input, std::int64_t k, std::int64_t dim, bool largest,
                           bool sorted) {
  return several<2>(op<"topk">({input, k, dim, largest, sorted}));
}
void topk_out(const std::array<Tensor, 2>& out, const Tensor& input, std::int64_t k,
              std::int64_t dim, bool largest, bool sorted) {
  op<"topk">.into(out, {input, k, dim, largest, sorted});
}

}  // namespace gems
