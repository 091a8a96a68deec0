// `./dev operators` writes this file from the registry.

#include "gems/ops/fused.h"

#include "ops/functions/builtin.h"

namespace gems {

using namespace ops::builtin;

void adamw_step(const Tensor& param, const Tensor& grad, const Tensor& exp_avg,
                const Tensor& exp_avg_sq, std::int64_t step, double lr, double beta1, double beta2,
                double eps, double weight_decay, const OptionalTensor& max_exp_avg_sq,
                bool maximize) {
  op<"adamw_step">({param, grad, exp_avg, exp_avg_sq, step, lr, beta1, beta2, eps, weight_decay,
                    max_exp_avg_sq, maximize});
}

std::array<Tensor, 2> fused_add_rms_norm(const Tensor& input, const Tensor& residual,
                                         const Dims& normalized_shape, const OptionalTensor& weight,
                                         std::optional<double> eps) {
  return several<2>(op<"fused_add_rms_norm">({input, residual, normalized_shape, weight, eps}));
}
void fused_add_rms_norm_out(const std::array<Tensor, 2>& out, const Tensor& input,
                            const Tensor& residual, const Dims& normalized_shape,
                            const OptionalTensor& weight, std::optional<double> eps) {
  op<"fused_add_rms_norm">.into(out, {input, residual, normalized_shape, weight, eps});
}

Tensor gelu_and_mul(const Tensor& input, const OptionalTensor& other,
                    std::string_view approximate) {
  return only(op<"gelu_and_mul">({input, other, approximate}));
}
void gelu_and_mul_out(const Tensor& out, const Tensor& input, const OptionalTensor& other,
                      std::string_view approximate) {
  op<"gelu_and_mul">.into({&out, 1}, {input, other, approximate});
}

Tensor paged_attention(const Tensor& query, const Tensor& key_cache, const Tensor& value_cache,
                       const Tensor& block_tables, const Tensor& seq_lens,
                       std::optional<double> scale) {
  return only(
      op<"paged_attention">({query, key_cache, value_cache, block_tables, seq_lens, scale}));
}
void paged_attention_out(const Tensor& out, const Tensor& query, const Tensor& key_cache,
                         const Tensor& value_cache, const Tensor& block_tables,
                         const Tensor& seq_lens, std::optional<double> scale) {
  op<"paged_attention">.into({&out, 1},
                             {query, key_cache, value_cache, block_tables, seq_lens, scale});
}

void reshape_and_cache(const Tensor& key, const Tensor& value, const Tensor& key_cache,
                       const Tensor& value_cache, const Tensor& slot_mapping) {
  op<"reshape_and_cache">({key, value, key_cache, value_cache, slot_mapping});
}

Tensor rotary_embedding(const Tensor& input, const Tensor& cos, const Tensor& sin,
                        const OptionalTensor& position_ids, bool interleaved) {
  return only(op<"rotary_embedding">({input, cos, sin, position_ids, interleaved}));
}
void rotary_embedding_out(const Tensor& out, const Tensor& input, const Tensor& cos,
                          const Tensor& sin, const OptionalTensor& position_ids, bool interleaved) {
  op<"rotary_embedding">.into({&out, 1}, {input, cos, sin, position_ids, interleaved});
}

Tensor silu_and_mul(const Tensor& input, const OptionalTensor& other) {
  return only(op<"silu_and_mul">({input, other}));
}
void silu_and_mul_out(const Tensor& out, const Tensor& input, const OptionalTensor& other) {
  op<"silu_and_mul">.into({&out, 1}, {input, other});
}

}  // namespace gems
