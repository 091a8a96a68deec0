// `./dev operators` writes this file from the registry.

#include "gems/ops/attention.h"

#include "ops/functions/builtin.h"

namespace gems {

using namespace ops::builtin;

std::array<Tensor, 2> flash_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                      const OptionalTensor& attn_mask, double dropout_p,
                                      bool is_causal, std::optional<double> scale, bool enable_gqa,
                                      std::optional<std::int64_t> seed, std::int64_t offset) {
  return several<2>(op<"flash_attention">(
      {query, key, value, attn_mask, dropout_p, is_causal, scale, enable_gqa, seed, offset}));
}
void flash_attention_out(const std::array<Tensor, 2>& out, const Tensor& query, const Tensor& key,
                         const Tensor& value, const OptionalTensor& attn_mask, double dropout_p,
                         bool is_causal, std::optional<double> scale, bool enable_gqa,
                         std::optional<std::int64_t> seed, std::int64_t offset) {
  op<"flash_attention">.into(
      out, {query, key, value, attn_mask, dropout_p, is_causal, scale, enable_gqa, seed, offset});
}

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const OptionalTensor& attn_mask, double dropout_p,
                                    bool is_causal, std::optional<double> scale, bool enable_gqa,
                                    std::optional<std::int64_t> seed, std::int64_t offset) {
  return only(op<"scaled_dot_product_attention">(
      {query, key, value, attn_mask, dropout_p, is_causal, scale, enable_gqa, seed, offset}));
}
void scaled_dot_product_attention_out(const Tensor& out, const Tensor& query, const Tensor& key,
                                      const Tensor& value, const OptionalTensor& attn_mask,
                                      double dropout_p, bool is_causal, std::optional<double> scale,
                                      bool enable_gqa, std::optional<std::int64_t> seed,
                                      std::int64_t offset) {
  op<"scaled_dot_product_attention">.into({&out, 1}, {query, key, value, attn_mask, dropout_p,
                                                      is_causal, scale, enable_gqa, seed, offset});
}

std::array<Tensor, 3> scaled_dot_product_attention_backward(
    const Tensor& grad_output, const Tensor& query, const Tensor& key, const Tensor& value,
    const Tensor& output, const Tensor& logsumexp, const OptionalTensor& attn_mask,
    double dropout_p, bool is_causal, std::optional<double> scale, bool enable_gqa,
    std::optional<std::int64_t> seed, std::int64_t offset) {
  return several<3>(op<"scaled_dot_product_attention_backward">(
      {grad_output, query, key, value, output, logsumexp, attn_mask, dropout_p, is_causal, scale,
       enable_gqa, seed, offset}));
}
void scaled_dot_product_attention_backward_out(
    const std::array<Tensor, 3>& out, const Tensor& grad_output, const Tensor& query,
    const Tensor& key, const Tensor& value, const Tensor& output, const Tensor& logsumexp,
    const OptionalTensor& attn_mask, double dropout_p, bool is_causal, std::optional<double> scale,
    bool enable_gqa, std::optional<std::int64_t> seed, std::int64_t offset) {
  op<"scaled_dot_product_attention_backward">.into(
      out, {grad_output, query, key, value, output, logsumexp, attn_mask, dropout_p, is_causal,
            scale, enable_gqa, seed, offset});
}

}  // namespace gems
