#include "ops/common/reference.h"

#include "ops/product/matmul.h"

namespace gems::ops::product {

void matmul_reference(const Call& call) {
  const Matrices matrices(call);
  const std::int64_t depth = matrices.a.shape().back();
  for_each_index(matrices.c.shape(), [&](const Dims& index) {
    Dims left = index;
    Dims right = index;
    long double real = 0;
    std::uint64_t integer = 0;
    for (std::int64_t k = 0; k < depth; ++k) {
      left.back() = right[index.size() - 2] = k;
      const Scalar x = element(matrices.a, left);
      const Scalar y = element(matrices.b, right);
      real += static_cast<long double>(x.to_double()) * y.to_double();
      integer += static_cast<std::uint64_t>(x.to_int()) * y.to_int();
    }
    set_element(matrices.c, index, is_floating(call.type) ? Scalar(real) : Scalar(integer));
  });
}

}  // namespace gems::ops::product
