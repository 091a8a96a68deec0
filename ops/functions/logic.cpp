// `./dev operators` writes this file from the registry.

#include "gems/ops/logic.h"

#include "ops/functions/builtin.h"

namespace gems {

using namespace ops::builtin;

Tensor bitwise_and(const Operand& input, const Operand& other) {
  return only(op<"bitwise_and">({input, other}));
}
void bitwise_and_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"bitwise_and">.into({&out, 1}, {input, other});
}

Tensor bitwise_left_shift(const Operand& input, const Operand& other) {
  return only(op<"bitwise_left_shift">({input, other}));
}
void bitwise_left_shift_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"bitwise_left_shift">.into({&out, 1}, {input, other});
}

Tensor bitwise_not(const Tensor& input) { return only(op<"bitwise_not">({input})); }
void bitwise_not_out(const Tensor& out, const Tensor& input) {
  op<"bitwise_not">.into({&out, 1}, {input});
}

Tensor bitwise_or(const Operand& input, const Operand& other) {
  return only(op<"bitwise_or">({input, other}));
}
void bitwise_or_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"bitwise_or">.into({&out, 1}, {input, other});
}

Tensor bitwise_right_shift(const Operand& input, const Operand& other) {
  return only(op<"bitwise_right_shift">({input, other}));
}
void bitwise_right_shift_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"bitwise_right_shift">.into({&out, 1}, {input, other});
}

Tensor bitwise_xor(const Operand& input, const Operand& other) {
  return only(op<"bitwise_xor">({input, other}));
}
void bitwise_xor_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"bitwise_xor">.into({&out, 1}, {input, other});
}

Tensor eq(const Operand& input, const Operand& other) { return only(op<"eq">({input, other})); }
void eq_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"eq">.into({&out, 1}, {input, other});
}

Tensor ge(const Operand& input, const Operand& other) { return only(op<"ge">({input, other})); }
void ge_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"ge">.into({&out, 1}, {input, other});
}

Tensor gt(const Operand& input, const Operand& other) { return only(op<"gt">({input, other})); }
void gt_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"gt">.into({&out, 1}, {input, other});
}

Tensor isfinite(const Tensor& input) { return only(op<"isfinite">({input})); }
void isfinite_out(const Tensor& out, const Tensor& input) {
  op<"isfinite">.into({&out, 1}, {input});
}

Tensor isin(const Operand& elements, const Operand& test_elements, bool assume_unique,
            bool invert) {
  return only(op<"isin">({elements, test_elements, assume_unique, invert}));
}
void isin_out(const Tensor& out, const Operand& elements, const Operand& test_elements,
              bool assume_unique, bool invert) {
  op<"isin">.into({&out, 1}, {elements, test_elements, assume_unique, invert});
}

Tensor isinf(const Tensor& input) { return only(op<"isinf">({input})); }
void isinf_out(const Tensor& out, const Tensor& input) { op<"isinf">.into({&out, 1}, {input}); }

Tensor isnan(const Tensor& input) { return only(op<"isnan">({input})); }
void isnan_out(const Tensor& out, const Tensor& input) { op<"isnan">.into({&out, 1}, {input}); }

Tensor le(const Operand& input, const Operand& other) { return only(op<"le">({input, other})); }
void le_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"le">.into({&out, 1}, {input, other});
}

Tensor logical_and(const Operand& input, const Operand& other) {
  return only(op<"logical_and">({input, other}));
}
void logical_and_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"logical_and">.into({&out, 1}, {input, other});
}

Tensor logical_not(const Tensor& input) { return only(op<"logical_not">({input})); }
void logical_not_out(const Tensor& out, const Tensor& input) {
  op<"logical_not">.into({&out, 1}, {input});
}

Tensor logical_or(const Operand& input, const Operand& other) {
  return only(op<"logical_or">({input, other}));
}
void logical_or_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"logical_or">.into({&out, 1}, {input, other});
}

Tensor logical_xor(const Operand& input, const Operand& other) {
  return only(op<"logical_xor">({input, other}));
}
void logical_xor_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"logical_xor">.into({&out, 1}, {input, other});
}

Tensor lt(const Operand& input, const Operand& other) { return only(op<"lt">({input, other})); }
void lt_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"lt">.into({&out, 1}, {input, other});
}

Tensor masked_fill(const Tensor& input, const Tensor& mask, const Operand& value) {
  return only(op<"masked_fill">({input, mask, value}));
}
void masked_fill_out(const Tensor& out, const Tensor& input, const Tensor& mask,
                     const Operand& value) {
  op<"masked_fill">.into({&out, 1}, {input, mask, value});
}

Tensor ne(const Operand& input, const Operand& other) { return only(op<"ne">({input, other})); }
void ne_out(const Tensor& out, const Operand& input, const Operand& other) {
  op<"ne">.into({&out, 1}, {input, other});
}

Tensor where(const Tensor& condition, const Operand& input, const Operand& other) {
  return only(op<"where">({condition, input, other}));
}
void where_out(const Tensor& out, const Tensor& condition, const Operand& input,
               const Operand& other) {
  op<"where">.into({&out, 1}, {condition, input, other});
}

}  // namespace gems
