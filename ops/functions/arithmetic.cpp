// `./dev operators` writes this file from the registry.

#include "gems/ops/arithmetic.h"

#include "ops/functions/builtin.h"

namespace gems {

using namespace ops::builtin;

Tensor add(const Operand& input, const Operand& other, Scalar alpha) {
  return only(op<"add">({input, other, alpha}));
}
void add_out(const Tensor& out, const Operand& input, const Operand& other, Scalar alpha) {
  op<"add">.into({&out, 1}, {input, other, alpha});
}

Tensor addcdiv(const Tensor& input, const Tensor& tensor1, const Tensor& tensor2, Scalar value) {
  return only(op<"addcdiv">({input, tensor1, tensor2, value}));
}
void addcdiv_out(const Tensor& out, const Tensor& input, const Tensor& tensor1,
                 const Tensor& tensor2, Scalar value) {
  op<"addcdiv">.into({&out, 1}, {input, tensor1, tensor2, value});
}

Tensor addcmul(const Tensor& input, const Tensor& tensor1, const Tensor& tensor2, Scalar value) {
  return only(op<"addcmul">({input, tensor1, tensor2, value}));
}
void addcmul_out(const Tensor& out, const Tensor& input, const Tensor& tensor1,
                 const Tensor& tensor2, Scalar value) {
  op<"addcmul">.into({&out, 1}, {input, tensor1, tensor2, value});
}

Tensor atan2(const Operand& input, const Operand& other) {
  return only(op<"atan2">({input, other}));
}
void atan2_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"atan2">.into({&out, 1}, {input, other});
}

Tensor clamp(const Tensor& input, const OptionalOperand& min, const OptionalOperand& max) {
  return only(op<"clamp">({input, min, max}));
}
void clamp_out(const Tensor& out, const Tensor& input, const OptionalOperand& min,
               const OptionalOperand& max) {
  op<"clamp">.into({&out, 1}, {input, min, max});
}

Tensor div(const Operand& input, const Operand& other,
           std::optional<std::string_view> rounding_mode) {
  return only(op<"div">({input, other, rounding_mode}));
}
void div_out(const Tensor& out, const Operand& input, const Operand& other,
             std::optional<std::string_view> rounding_mode) {
  op<"div">.into({&out, 1}, {input, other, rounding_mode});
}

Tensor floor_divide(const Operand& input, const Operand& other) {
  return only(op<"floor_divide">({input, other}));
}
void floor_divide_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"floor_divide">.into({&out, 1}, {input, other});
}

Tensor fmod(const Operand& input, const Operand& other) { return only(op<"fmod">({input, other})); }
void fmod_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"fmod">.into({&out, 1}, {input, other});
}

Tensor lerp(const Tensor& input, const Tensor& end, const Operand& weight) {
  return only(op<"lerp">({input, end, weight}));
}
void lerp_out(const Tensor& out, const Tensor& input, const Tensor& end, const Operand& weight) {
  op<"lerp">.into({&out, 1}, {input, end, weight});
}

Tensor maximum(const Operand& input, const Operand& other) {
  return only(op<"maximum">({input, other}));
}
void maximum_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"maximum">.into({&out, 1}, {input, other});
}

Tensor minimum(const Operand& input, const Operand& other) {
  return only(op<"minimum">({input, other}));
}
void minimum_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"minimum">.into({&out, 1}, {input, other});
}

Tensor mul(const Operand& input, const Operand& other) { return only(op<"mul">({input, other})); }
void mul_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"mul">.into({&out, 1}, {input, other});
}

Tensor pow(const Operand& input, const Operand& exponent) {
  return only(op<"pow">({input, exponent}));
}
void pow_out(const Tensor& out, const Operand& input, const Operand& exponent) {
  op<"pow">.into({&out, 1}, {input, exponent});
}

Tensor remainder(const Operand& input, const Operand& other) {
  return only(op<"remainder">({input, other}));
}
void remainder_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"remainder">.into({&out, 1}, {input, other});
}

Tensor rsub(const Operand& input, const Operand& other, Scalar alpha) {
  return only(op<"rsub">({input, other, alpha}));
}
void rsub_out(const Tensor& out, const Operand& input, const Operand& other, Scalar alpha) {
  op<"rsub">.into({&out, 1}, {input, other, alpha});
}

Tensor sub(const Operand& input, const Operand& other, Scalar alpha) {
  return only(op<"sub">({input, other, alpha}));
}
void sub_out(const Tensor& out, const Operand& input, const Operand& other, Scalar alpha) {
  op<"sub">.into({&out, 1}, {input, other, alpha});
}

}  // namespace gems
