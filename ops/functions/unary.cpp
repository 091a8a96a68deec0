// `./dev operators` writes this file from the registry.

#include "gems/ops/unary.h"

#include "ops/functions/builtin.h"

namespace gems {

using namespace ops::builtin;

Tensor abs(const Tensor& input) { return only(op<"abs">({input})); }
void abs_out(const Tensor& out, const Tensor& input) { op<"abs">.into({&out, 1}, {input}); }

Tensor ceil(const Tensor& input) { return only(op<"ceil">({input})); }
void ceil_out(const Tensor& out, const Tensor& input) { op<"ceil">.into({&out, 1}, {input}); }

Tensor cos(const Tensor& input) { return only(op<"cos">({input})); }
void cos_out(const Tensor& out, const Tensor& input) { op<"cos">.into({&out, 1}, {input}); }

Tensor erf(const Tensor& input) { return only(op<"erf">({input})); }
void erf_out(const Tensor& out, const Tensor& input) { op<"erf">.into({&out, 1}, {input}); }

Tensor exp(const Tensor& input) { return only(op<"exp">({input})); }
void exp_out(const Tensor& out, const Tensor& input) { op<"exp">.into({&out, 1}, {input}); }

Tensor exp2(const Tensor& input) { return only(op<"exp2">({input})); }
void exp2_out(const Tensor& out, const Tensor& input) { op<"exp2">.into({&out, 1}, {input}); }

Tensor expm1(const Tensor& input) { return only(op<"expm1">({input})); }
void expm1_out(const Tensor& out, const Tensor& input) { op<"expm1">.into({&out, 1}, {input}); }

Tensor floor(const Tensor& input) { return only(op<"floor">({input})); }
void floor_out(const Tensor& out, const Tensor& input) { op<"floor">.into({&out, 1}, {input}); }

Tensor log(const Tensor& input) { return only(op<"log">({input})); }
void log_out(const Tensor& out, const Tensor& input) { op<"log">.into({&out, 1}, {input}); }

Tensor log1p(const Tensor& input) { return only(op<"log1p">({input})); }
void log1p_out(const Tensor& out, const Tensor& input) { op<"log1p">.into({&out, 1}, {input}); }

Tensor log2(const Tensor& input) { return only(op<"log2">({input})); }
void log2_out(const Tensor& out, const Tensor& input) { op<"log2">.into({&out, 1}, {input}); }

Tensor nan_to_num(const Tensor& input, std::optional<double> nan, std::optional<double> posinf,
                  std::optional<double> neginf) {
  return only(op<"nan_to_num">({input, nan, posinf, neginf}));
}
void nan_to_num_out(const Tensor& out, const Tensor& input, std::optional<double> nan,
                    std::optional<double> posinf, std::optional<double> neginf) {
  op<"nan_to_num">.into({&out, 1}, {input, nan, posinf, neginf});
}

Tensor neg(const Tensor& input) { return only(op<"neg">({input})); }
void neg_out(const Tensor& out, const Tensor& input) { op<"neg">.into({&out, 1}, {input}); }

Tensor reciprocal(const Tensor& input) { return only(op<"reciprocal">({input})); }
void reciprocal_out(const Tensor& out, const Tensor& input) {
  op<"reciprocal">.into({&out, 1}, {input});
}

Tensor round(const Tensor& input, std::int64_t decimals) {
  return only(op<"round">({input, decimals}));
}
void round_out(const Tensor& out, const Tensor& input, std::int64_t decimals) {
  op<"round">.into({&out, 1}, {input, decimals});
}

Tensor rsqrt(const Tensor& input) { return only(op<"rsqrt">({input})); }
void rsqrt_out(const Tensor& out, const Tensor& input) { op<"rsqrt">.into({&out, 1}, {input}); }

Tensor sign(const Tensor& input) { return only(op<"sign">({input})); }
void sign_out(const Tensor& out, const Tensor& input) { op<"sign">.into({&out, 1}, {input}); }

Tensor sin(const Tensor& input) { return only(op<"sin">({input})); }
void sin_out(const Tensor& out, const Tensor& input) { op<"sin">.into({&out, 1}, {input}); }

Tensor sqrt(const Tensor& input) { return only(op<"sqrt">({input})); }
void sqrt_out(const Tensor& out, const Tensor& input) { op<"sqrt">.into({&out, 1}, {input}); }

Tensor tan(const Tensor& input) { return only(op<"tan">({input})); }
void tan_out(const Tensor& out, const Tensor& input) { op<"tan">.into({&out, 1}, {input}); }

Tensor trunc(const Tensor& input) { return only(op<"trunc">({input})); }
void trunc_out(const Tensor& out, const Tensor& input) { op<"trunc">.into({&out, 1}, {input}); }

}  // namespace gems
