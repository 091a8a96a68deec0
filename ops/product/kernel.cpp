#include "ops/common/checks.h"
#include "ops/common/map.h"
#include "ops/common/views.h"
#include "ops/product/product.h"

namespace gems::ops::product {
namespace {

using tl::Index;
using tl::Value;

void multiply(const Space& batch, const Index& m, const Index& n, const Index& k, const Matrices& a,
              const Matrices& b, const Matrices& c, const std::optional<Matrices>& addend,
              const std::optional<Number>& alpha, const std::optional<Number>& beta,
              tl::Const<Blocks> blocks, const std::optional<Index>& row_step,
              const std::optional<Index>& column_step) {
  Place place;
  const Span own_rows = place.next_span(m, blocks.m, row_step);
  const Span own_columns = place.next_span(n, blocks.n, column_step);
  const Value i = down_from(own_rows.first, blocks.m);
  const Value j = across_from(own_columns.first, blocks.n);
  const Value has_row = i < own_rows.end;
  const Value has_column = j < own_columns.end;
  const Value matrix = place.rest();
  const Value rows = a.at(batch, matrix, i, 0);
  const Value columns = b.at(batch, matrix, 0, j);
  const DType type = widened(c.start.type());
  const Value apart = blocks.spreads != 0 ? (k + (blocks.k - 1)) / blocks.k : Value(k);
  Value total = blocks.product(k, type, [&](const Value& first) {
    // Each term's place, and whether there is one.
    const auto terms = [&](Value (*line)(const tl::Operand&, int)) {
      if (blocks.spreads == 0) {
        const Value term = line(first, blocks.k);
        return std::pair(term, term < k);
      }
      const Value turn = first / blocks.k;
      const Value lane = line(first * 0, blocks.k);
      return std::pair(turn + lane * apart, lane < (k - turn + apart - 1) / apart);
    };
    const auto [across, has_across] = terms(across_from);
    const auto [down, has_down] = terms(down_from);
    return std::pair(tl::load(rows + across * a.by_column, has_row & has_across),
                     tl::load(columns + down * b.by_row, has_down & has_column));
  });
  const Value inside = has_row & has_column;
  if (alpha) total *= *alpha;
  if (addend) {
    const Value term = tl::load(addend->at(batch, matrix, i, j), inside).to(type);
    total += beta ? *beta * term : term;
  }
  tl::store(c.at(batch, matrix, i, j), total, inside);
}

/// Whether a kernel can tell that the lines of these matrices are whole, aligned vectors.
bool has_vectors(const Matrices::Given& given, std::int64_t rows, std::int64_t columns) {
  constexpr int kDivisor = tl::detail::Binding::kDivisor;
  const auto& [tensor, batch, by_row, by_column] = given;
  const auto lies_along = [](std::int64_t stride, std::int64_t length, std::int64_t apart) {
    return stride == 1 && length % kDivisor == 0 && apart % kDivisor == 0;
  };
  return lies_along(by_column, columns, by_row) || lies_along(by_row, rows, by_column);
}

void launch(const Product& product, const Call& call, const tl::Launcher& launcher) {
  const auto& [a, b, c, addend, alpha, beta] = product;
  // Batches that share `b` and go on where the rows end are just more rows.
  const Tensor a_rows = leading(a, 1);
  const Tensor b_rows = padded_to(leading(b, 2), b.shape().size() - 1);
  const Tensor c_rows = leading(c, 1);
  const Tensor addend_rows = leading(addend.value_or(c), 1);
  Loops batch = loops_over(c_rows.shape(), DimSet().set(),
                           {&a_rows, &b_rows, &c_rows, &addend_rows}, Order::row_major);
  const bool has_rows = !batch.empty() && batch[0].strides[1] == 0;
  const Loop rows = has_rows ? take_innermost(batch) : Loop{.size = 1};
  const auto with_rows = [&](const Tensor& tensor, std::size_t slot) {
    Matrices::Given given = Matrices::of(tensor, batch, slot);
    std::get<2>(given) = rows.strides[slot];
    return given;
  };
  const auto unless_one = [&](Scalar factor) {
    return factor.to_double() == 1 ? std::nullopt
                                   : std::optional(Number::Given(factor, widened(call.type)));
  };

  std::int64_t m = rows.size;
  std::int64_t n = c.shape().back();
  const std::int64_t k = a.shape().back();
  const Matrices::Given left = with_rows(a, 0);
  const Matrices::Given right = Matrices::of(b, batch, 1);
  // The CPU is good at few rows, so few columns become those: this is (b^T a^T)^T.
  const bool turns = is_for_cpu(call) && n < m && n < 16;
  if (turns) std::swap(m, n);
  const auto turned = [&](Matrices::Given given) {
    if (turns) std::swap(std::get<2>(given), std::get<3>(given));
    return given;
  };
  const Matrices::Given second = turned(turns ? left : right);
  const Division division(call, {a.dtype(), count_of(batch), m, n, k, std::get<2>(second) == 1,
                                 has_vectors(left, m, k) && has_vectors(right, k, n)});
  launcher.launch(kernel_of(call.op, "multiply", multiply), {division.programs}, batch, m, n, k,
                  turned(turns ? right : left), second, turned(with_rows(c, 2)),
                  addend ? std::optional(turned(with_rows(*addend, 3))) : std::nullopt,
                  unless_one(alpha), unless_one(beta), division.blocks, division.rows,
                  division.columns);
}

constexpr std::int64_t kParts = 4;

/// Whether a few rows meet a large `b` that lies by rows. Threads that took some columns each would
/// cut its streams short, so they take some terms each.
bool is_worth_parts(const Product& product, const Call& call) {
  const Dims& shape = product.b.shape();
  const std::int64_t k = shape[shape.size() - 2];
  const std::int64_t n = shape.back();
  return is_for_cpu(call) && is_floating(call.type) && product.c.numel() <= 4 * n && n >= 256 &&
         n <= 4096 && k * n >= 1 << 18 && k % kParts == 0 && product.b.numel() == k * n &&
         product.b.strides().back() == 1 && product.a.rank() == product.c.rank();
}

void launch_in_parts(const Product& product, const Call& call, const tl::Launcher& launcher) {
  const std::size_t rank = product.c.shape().size();
  const DType type = widened(call.type);
  // The part becomes the last dimension of the batch.
  const Tensor a = split(product.a, rank - 1, kParts).transpose(-2, -3);
  const Tensor b = split(product.b, product.b.shape().size() - 2, kParts);
  Dims shape = a.shape();
  shape.back() = product.c.shape().back();
  const Tensor sums = launcher.temporary(shape, type);
  launch({a, b, sums}, call, launcher);

  Dims strides = sums.strides();
  const std::int64_t apart = strides[rank - 2];
  std::shift_left(strides.end() - 3, strides.end(), 1);
  strides.pop_back();
  const auto part = [&](int i) { return sums.as_strided(product.c.shape(), strides, i * apart); };
  const std::array parts{part(0), part(1), part(2), part(3)};
  Inputs inputs{{product.alpha, type}};
  for (const Tensor& each : parts) inputs.push_back({each, type});
  if (product.addend) inputs.append(Inputs{{product.beta, type}, {*product.addend, type}});
  map(call, launcher, {&product.c}, inputs,
      {"sum_of_parts", [](const tl::Values& x) {
         const Value total = x[0] * ((x[1] + x[2]) + (x[3] + x[4]));
         return x.size() > 1 + kParts ? total + x[5] * x[6] : total;
       }});
}

}  // namespace

void multiply_generic(const Product& product, const Call& call, const tl::Launcher& launcher) {
  (is_worth_parts(product, call) ? launch_in_parts : launch)(product, call, launcher);
}

}  // namespace gems::ops::product
