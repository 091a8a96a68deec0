#include <algorithm>

#include "gems/ops.h"
#include "ops/product/matmul.h"
#include "runtime/core/shape.h"
#include "runtime/registry/registry.h"

namespace gems {
namespace ops::product {
namespace {

/// A view with a new dimension of size 1, which has `after` others behind it.
Tensor unsqueezed(const Tensor& tensor, std::size_t after) {
  const auto insert = [&](Dims dims) {
    dims.push_back(1);
    std::rotate(dims.end() - 1 - after, dims.end() - 1, dims.end());
    return dims;
  };
  return tensor.as_strided(insert(tensor.shape()), insert(tensor.strides()));
}

Dims batch_of(const Tensor& matrix) {
  return std::span(matrix.shape()).first(std::max(matrix.rank() - 2, 0));
}

Result prepare_matmul(const Call& call) {
  const Tensor& a = call.tensor(0);
  const Tensor& b = call.tensor(1);
  const auto refuse = [&](std::string_view cause) {
    fail(ErrorCode::invalid_argument, "[matmul] Cannot multiply {} by {}: {}.", to_string(a),
         to_string(b), cause);
  };
  if (a.rank() == 0 || b.rank() == 0) refuse("each needs a dimension. To scale, use mul");
  if (a.dtype() != b.dtype()) refuse("the types differ. Cast one to the other's");
  if (a.dtype() == DType::boolean) refuse("booleans have no product. Cast them");
  const std::int64_t columns = a.shape().back();
  const std::int64_t rows = b.shape()[std::max(b.rank() - 2, 0)];
  if (columns != rows) {
    refuse(fmt::format("the first has {} columns, and the second {} rows", columns, rows));
  }

  Result result{.shape = batch_of(a), .dtype = a.dtype()};
  broadcast_with(call.op, result.shape, batch_of(b));
  if (a.rank() > 1) result.shape.push_back(a.shape()[a.rank() - 2]);
  if (b.rank() > 1) result.shape.push_back(b.shape().back());
  if (columns == 0) result.filler = 0;
  return result;
}

}  // namespace

Matrices::Matrices(const Call& call) : a(call.tensor(0)), b(call.tensor(1)), c(*call.out) {
  if (b.rank() == 1) {
    b = unsqueezed(b, 0);
    c = unsqueezed(c, 0);
  }
  if (a.rank() == 1) {
    a = unsqueezed(a, 1);
    c = unsqueezed(c, 1);
  }
}

// NOLINTNEXTLINE(misc-use-internal-linkage): the generated list of families calls it.
void install(Registry& registry) {
  registry.define({Schema("matmul(Tensor input, Tensor other) -> Tensor"),
                   prepare_matmul,
                   matmul_generic,
                   matmul_reference,
                   InPlace::no,
                   {kBlockM, kBlockN, kBlockK}});
}

}  // namespace ops::product

namespace {

constinit const Builtin matmul_op("matmul");

}  // namespace

Tensor matmul(const Tensor& input, const Tensor& other) { return matmul_op({input, other}); }
void matmul_out(const Tensor& out, const Tensor& input, const Tensor& other) {
  matmul_op.into(out, {input, other});
}

}  // namespace gems
