// `./dev operators` writes this file from the registry.

#include "gems/ops/products.h"

#include "ops/functions/builtin.h"

namespace gems {

using namespace ops::builtin;

Tensor addmm(const Tensor& input, const Tensor& mat1, const Tensor& mat2, Scalar beta,
             Scalar alpha) {
  return only(op<"addmm">({input, mat1, mat2, beta, alpha}));
}
void addmm_out(const Tensor& out, const Tensor& input, const Tensor& mat1, const Tensor& mat2,
               Scalar beta, Scalar alpha) {
  op<"addmm">.into({&out, 1}, {input, mat1, mat2, beta, alpha});
}

Tensor addmv(const Tensor& input, const Tensor& mat, const Tensor& vec, Scalar beta, Scalar alpha) {
  return only(op<"addmv">({input, mat, vec, beta, alpha}));
}
void addmv_out(const Tensor& out, const Tensor& input, const Tensor& mat, const Tensor& vec,
               Scalar beta, Scalar alpha) {
  op<"addmv">.into({&out, 1}, {input, mat, vec, beta, alpha});
}

Tensor baddbmm(const Tensor& input, const Tensor& batch1, const Tensor& batch2, Scalar beta,
               Scalar alpha) {
  return only(op<"baddbmm">({input, batch1, batch2, beta, alpha}));
}
void baddbmm_out(const Tensor& out, const Tensor& input, const Tensor& batch1, const Tensor& batch2,
                 Scalar beta, Scalar alpha) {
  op<"baddbmm">.into({&out, 1}, {input, batch1, batch2, beta, alpha});
}

Tensor bmm(const Tensor& input, const Tensor& mat2) { return only(op<"bmm">({input, mat2})); }
void bmm_out(const Tensor& out, const Tensor& input, const Tensor& mat2) {
  op<"bmm">.into({&out, 1}, {input, mat2});
}

Tensor dot(const Tensor& input, const Tensor& tensor) { return only(op<"dot">({input, tensor})); }
void dot_out(const Tensor& out, const Tensor& input, const Tensor& tensor) {
  op<"dot">.into({&out, 1}, {input, tensor});
}

Tensor int_mm(const Tensor& input, const Tensor& mat2) { return only(op<"int_mm">({input, mat2})); }
void int_mm_out(const Tensor& out, const Tensor& input, const Tensor& mat2) {
  op<"int_mm">.into({&out, 1}, {input, mat2});
}

Tensor linear(const Tensor& input, const Tensor& weight, const OptionalTensor& bias) {
  return only(op<"linear">({input, weight, bias}));
}
void linear_out(const Tensor& out, const Tensor& input, const Tensor& weight,
                const OptionalTensor& bias) {
  op<"linear">.into({&out, 1}, {input, weight, bias});
}

Tensor matmul(const Tensor& input, const Tensor& other) {
  return only(op<"matmul">({input, other}));
}
void matmul_out(const Tensor& out, const Tensor& input, const Tensor& other) {
  op<"matmul">.into({&out, 1}, {input, other});
}

Tensor mm(const Tensor& input, const Tensor& mat2) { return only(op<"mm">({input, mat2})); }
void mm_out(const Tensor& out, const Tensor& input, const Tensor& mat2) {
  op<"mm">.into({&out, 1}, {input, mat2});
}

Tensor mv(const Tensor& input, const Tensor& vec) { return only(op<"mv">({input, vec})); }
void mv_out(const Tensor& out, const Tensor& input, const Tensor& vec) {
  op<"mv">.into({&out, 1}, {input, vec});
}

}  // namespace gems
