#include "ops/common/map.h"
#include "ops/common/reference.h"
#include "ops/common/verify.h"
#include "ops/common/views.h"
#include "ops/indexing/indexing.h"

namespace gems::ops::indexing {
namespace {

/// The row that gets no gradient; -1 if there is none.
std::int64_t padding_row(const Call& call, std::size_t position, std::int64_t rows) {
  const std::optional<Scalar> given = call.optional_number(position);
  if (!given) return -1;
  require_within(call, "padding_idx", given->to_double(), static_cast<double>(-rows),
                 static_cast<double>(rows - 1));
  return (given->to_int() + rows) % rows;
}

Selection rows_of(const Call& call) { return along(call.tensor(1), 0, call.tensor(0)); }

Result prepare(const Call& call) {
  require_indices(call, "input", call.tensor(0));
  require_rank(call, "weight", call.tensor(1), 2, 2);
  padding_row(call, 2, call.tensor(1).shape()[0]);
  return {rows_of(call).shape, call.tensor(1).dtype()};
}

Result prepare_backward(const Call& call) {
  const Tensor& grad = call.tensor(0);
  require_real(call, "grad_output", grad.dtype());
  require_indices(call, "input", call.tensor(1));
  require_rank(call, "grad_output", grad, call.tensor(1).rank() + 1, call.tensor(1).rank() + 1);
  require_shape(call, "input", call.tensor(1), leading(grad, 1).shape());
  require_within(call, "num_weights", call.real(2), 0, INFINITY);
  padding_row(call, 3, call.integer(2));
  Result result{{call.integer(2), grad.shape().back()}, grad.dtype()};
  if (grad.numel() == 0) result.filler = 0;
  return result;
}

void backward_generic(const Call& call, const tl::Launcher& launcher) {
  const Tensor& out = *call.out;
  const Tensor& indices = call.tensor(1);
  if (call.flag(4)) {
    const DType type = widened(call.type);
    const Tensor counts = launcher.temporary({out.shape()[0], 1}, type);
    const Tensor sums = launcher.temporary(out.shape(), type);
    put_generic(call, launcher, {0, along(counts, 0, indices), std::nullopt, 1, true}, counts);
    put_generic(call, launcher, {0, along(sums, 0, indices), call.tensor(0), 1, true}, sums);
    map(call, launcher, {&out}, {{sums, type}, {counts, type}},
        {"by_frequency", [](const tl::Values& x) { return x[0] / tl::maximum(x[1], 1); }});
  } else {
    put_generic(call, launcher, {0, along(out, 0, indices), call.tensor(0), 1, true}, out);
  }
  if (const std::int64_t row = padding_row(call, 3, out.shape()[0]); row >= 0)
    assign(call, launcher, out.slice(0, row, row + 1), 0);
}

void backward_reference(const Call& call) {
  const Tensor& indices = call.tensor(1);
  std::vector<std::vector<Dims>> users(call.integer(2));
  for_each_index(indices.shape(), [&](const Dims& index) {
    users[element(indices, index).to_int()].push_back(index);
  });
  if (const std::int64_t row = padding_row(call, 3, call.integer(2)); row >= 0) users[row].clear();
  set_each(*call.out, [&](const Dims& place) {
    Sum sum;
    for (Dims index : users[place[0]]) {
      index.push_back(place[1]);
      sum += real(call.tensor(0), index) / (call.flag(4) ? users[place[0]].size() : 1);
    }
    return sum;
  });
}

}  // namespace

void define_embedding(const Family& define) {
  define(
      {.schema = Schema("embedding(Tensor input, Tensor weight, int? padding_idx=None) -> Tensor"),
       .summary = "The row of `weight` for each index in `input`.",
       .prepare = prepare,
       .generic =
           [](const Call& call, const tl::Launcher& launcher) {
             take_generic(call, launcher, call.tensor(1), rows_of(call), *call.out);
           },
       .reference =
           [](const Call& call) { take_reference(call.tensor(1), rows_of(call), *call.out); },
       .verify =
           [](const Call& call) {
             verify_range(call, "input", call.tensor(0),
                          Range::of_indices(call.tensor(1).shape()[0]));
           }});
  define({.schema = Schema("embedding_backward(Tensor grad_output, Tensor input, int num_weights, "
                           "int? padding_idx=None, bool scale_grad_by_freq=False) -> Tensor"),
          .summary = "The gradient of embedding along `weight`. The row `padding_idx` gets none.",
          .prepare = prepare_backward,
          .generic = backward_generic,
          .reference = backward_reference,
          .verify = [](const Call& call) {
            verify_range(call, "input", call.tensor(1), Range::of_indices(call.integer(2)));
          }});
}

}  // namespace gems::ops::indexing
