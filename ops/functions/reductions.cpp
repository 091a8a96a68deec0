// `./dev operators` writes this file from the registry.

#include "gems/ops/reductions.h"

#include "ops/functions/builtin.h"

namespace gems {

using namespace ops::builtin;

Tensor all(const Tensor& input, const Dims& dim, bool keepdim) {
  return only(op<"all">({input, dim, keepdim}));
}
void all_out(const Tensor& out, const Tensor& input, const Dims& dim, bool keepdim) {
  op<"all">.into({&out, 1}, {input, dim, keepdim});
}

Tensor amax(const Tensor& input, const Dims& dim, bool keepdim) {
  return only(op<"amax">({input, dim, keepdim}));
}
void amax_out(const Tensor& out, const Tensor& input, const Dims& dim, bool keepdim) {
  op<"amax">.into({&out, 1}, {input, dim, keepdim});
}

Tensor amin(const Tensor& input, const Dims& dim, bool keepdim) {
  return only(op<"amin">({input, dim, keepdim}));
}
void amin_out(const Tensor& out, const Tensor& input, const Dims& dim, bool keepdim) {
  op<"amin">.into({&out, 1}, {input, dim, keepdim});
}

Tensor any(const Tensor& input, const Dims& dim, bool keepdim) {
  return only(op<"any">({input, dim, keepdim}));
}
void any_out(const Tensor& out, const Tensor& input, const Dims& dim, bool keepdim) {
  op<"any">.into({&out, 1}, {input, dim, keepdim});
}

Tensor argmax(const Tensor& input, std::optional<std::int64_t> dim, bool keepdim) {
  return only(op<"argmax">({input, dim, keepdim}));
}
void argmax_out(const Tensor& out, const Tensor& input, std::optional<std::int64_t> dim,
                bool keepdim) {
  op<"argmax">.into({&out, 1}, {input, dim, keepdim});
}

Tensor argmin(const Tensor& input, std::optional<std::int64_t> dim, bool keepdim) {
  return only(op<"argmin">({input, dim, keepdim}));
}
void argmin_out(const Tensor& out, const Tensor& input, std::optional<std::int64_t> dim,
                bool keepdim) {
  op<"argmin">.into({&out, 1}, {input, dim, keepdim});
}

Tensor cumprod(const Tensor& input, std::int64_t dim, std::optional<DType> dtype) {
  return only(op<"cumprod">({input, dim, dtype}));
}
void cumprod_out(const Tensor& out, const Tensor& input, std::int64_t dim) {
  op<"cumprod">.into({&out, 1}, {input, dim, std::nullopt});
}

Tensor cumsum(const Tensor& input, std::int64_t dim, std::optional<DType> dtype) {
  return only(op<"cumsum">({input, dim, dtype}));
}
void cumsum_out(const Tensor& out, const Tensor& input, std::int64_t dim) {
  op<"cumsum">.into({&out, 1}, {input, dim, std::nullopt});
}

Tensor logsumexp(const Tensor& input, const Dims& dim, bool keepdim) {
  return only(op<"logsumexp">({input, dim, keepdim}));
}
void logsumexp_out(const Tensor& out, const Tensor& input, const Dims& dim, bool keepdim) {
  op<"logsumexp">.into({&out, 1}, {input, dim, keepdim});
}

Tensor max(const Tensor& input) { return only(op<"max">({input, std::nullopt, false})); }
void max_out(const Tensor& out, const Tensor& input) {
  op<"max">.into({&out, 1}, {input, std::nullopt, false});
}
std::array<Tensor, 2> max(const Tensor& input, std::int64_t dim, bool keepdim) {
  return several<2>(op<"max">({input, dim, keepdim}));
}
void max_out(const std::array<Tensor, 2>& out, const Tensor& input, std::int64_t dim,
             bool keepdim) {
  op<"max">.into(out, {input, dim, keepdim});
}

Tensor mean(const Tensor& input, const Dims& dim, bool keepdim, std::optional<DType> dtype) {
  return only(op<"mean">({input, dim, keepdim, dtype}));
}
void mean_out(const Tensor& out, const Tensor& input, const Dims& dim, bool keepdim) {
  op<"mean">.into({&out, 1}, {input, dim, keepdim, std::nullopt});
}

Tensor min(const Tensor& input) { return only(op<"min">({input, std::nullopt, false})); }
void min_out(const Tensor& out, const Tensor& input) {
  op<"min">.into({&out, 1}, {input, std::nullopt, false});
}
std::array<Tensor, 2> min(const Tensor& input, std::int64_t dim, bool keepdim) {
  return several<2>(op<"min">({input, dim, keepdim}));
}
void min_out(const std::array<Tensor, 2>& out, const Tensor& input, std::int64_t dim,
             bool keepdim) {
  op<"min">.into(out, {input, dim, keepdim});
}

Tensor prod(const Tensor& input, const Dims& dim, bool keepdim, std::optional<DType> dtype) {
  return only(op<"prod">({input, dim, keepdim, dtype}));
}
void prod_out(const Tensor& out, const Tensor& input, const Dims& dim, bool keepdim) {
  op<"prod">.into({&out, 1}, {input, dim, keepdim, std::nullopt});
}

Tensor std(const Tensor& input, const Dims& dim, Scalar correction, bool keepdim) {
  return only(op<"std">({input, dim, correction, keepdim}));
}
void std_out(const Tensor& out, const Tensor& input, const Dims& dim, Scalar correction,
             bool keepdim) {
  op<"std">.into({&out, 1}, {input, dim, correction, keepdim});
}

Tensor sum(const Tensor& input, const Dims& dim, bool keepdim, std::optional<DType> dtype) {
  return only(op<"sum">({input, dim, keepdim, dtype}));
}
void sum_out(const Tensor& out, const Tensor& input, const Dims& dim, bool keepdim) {
  op<"sum">.into({&out, 1}, {input, dim, keepdim, std::nullopt});
}

Tensor var(const Tensor& input, const Dims& dim, Scalar correction, bool keepdim) {
  return only(op<"var">({input, dim, correction, keepdim}));
}
void var_out(const Tensor& out, const Tensor& input, const Dims& dim, Scalar correction,
             bool keepdim) {
  op<"var">.into({&out, 1}, {input, dim, correction, keepdim});
}

std::array<Tensor, 2> var_mean(const Tensor& input, const Dims& dim, Scalar correction,
                               bool keepdim) {
  return several<2>(op<"var_mean">({input, dim, correction, keepdim}));
}
void var_mean_out(const std::array<Tensor, 2>& out, const Tensor& input, const Dims& dim,
                  Scalar correction, bool keepdim) {
  op<"var_mean">.into(out, {input, dim, correction, keepdim});
}

Tensor vector_norm(const Tensor& input, Scalar ord, const Dims& dim, bool keepdim,
                   std::optional<DType> dtype) {
  return only(op<"vector_norm">({input, ord, dim, keepdim, dtype}));
}
void vector_norm_out(const Tensor& out, const Tensor& input, Scalar ord, const Dims& dim,
                     bool keepdim) {
  op<"vector_norm">.into({&out, 1}, {input, ord, dim, keepdim, std::nullopt});
}

}  // namespace gems
