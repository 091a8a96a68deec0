// The CPU leaves out the parts of a product that masks make idle, and reads some factors in place.

#include <cmath>

#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

using tl::Value;

SUITE_ON_EACH_ARCH(MaskedProducts, OnEachArch);

Value down(int size) { return tl::expand_dims(tl::arange(size), 1); }
Value across(int size) { return tl::expand_dims(tl::arange(size), 0); }

/// The sums of `term(i, j, k)`, row by row.
Numbers sums(int m, int n, int depth, const std::function<double(int, int, int)>& term) {
  return numbers(std::int64_t{m} * n, [&](int at) {
    double total = 0;
    for (int k = 0; k < depth; ++k) total += term(at / n, at % n, k);
    return total;
  });
}

void check_every_edge(DType type, DType sum_type, int rows, bool has_b_by_columns) {
  constexpr int kColumns = 128;
  constexpr int kTerms = 32;
  const auto multiply = [&](const Value& a, const Value& b, const Value& c, const Value& m,
                            const Value& n, const Value& k) {
    const Value i = down(rows);
    const Value j = across(kColumns);
    Value total = tl::full({rows, kColumns}, 0, sum_type);
    for (const Value& first : tl::range(0, k, kTerms, {total})) {
      const Value p = first + across(kTerms);
      const Value q = first + down(kTerms);
      const Value right = has_b_by_columns ? b + j * k + q : b + q * n + j;
      total = tl::dot(tl::load(a + i * k + p, (i < m) & (p < k)),
                      tl::load(right, (q < k) & (j < n)), total);
    }
    tl::store(c + i * n + j, total, (i < m) & (j < n));
  };
  const Numbers left = small_integers(std::int64_t{rows} * 80, 100, 1);
  const Numbers right = small_integers(std::int64_t{kColumns} * 80, 100, 2);
  const Tensor a = tensor_of(type, left);
  const Tensor b = tensor_of(type, right);
  const CompiledKernel kernel = kernel_of(multiply, a, b, filled(sum_type, 1), 2, 2, 2);
  for (int m = 0; m <= rows; ++m) {
    for (const auto& [n, k] : {std::pair(1, 77), {7, 1}, {17, 32}, {64, 0}, {65, 9}, {128, 67}}) {
      Numbers wanted = sums(m, n, k, [&, n = n, k = k](int i, int j, int p) {
        return left[i * k + p] * right[has_b_by_columns ? j * k + p : p * n + j];
      });
      wanted.push_back(-1);
      const Tensor c = filled(sum_type, std::ssize(wanted), -1);
      kernel.launch({}, {a, b, c, m, n, k});
      ASSERT_EQ(values_of(c), wanted) << to_string(type) << " " << m << "x" << n << "x" << k;
    }
  }
}

TEST_P(MaskedProducts, AreRightAtEveryEdge) {
  for (const bool has_b_by_columns : {false, true}) {
    for (const int rows : {1, 2, 4, 8, 16, 32}) check_every_edge(f32, f32, rows, has_b_by_columns);
    for (const int rows : {4, 32}) {
      check_every_edge(bf16, f32, rows, has_b_by_columns);
      check_every_edge(f64, f64, rows, has_b_by_columns);
      check_every_edge(i8, i32, rows, has_b_by_columns);
    }
  }
}

TEST_P(MaskedProducts, KeepATermThatOnlyOneFactorMasks) {
  Numbers right(std::size_t{32} * 32, 1);
  right[20 * 32 + 5] = INFINITY;
  const Tensor c = filled(f32, std::int64_t{32} * 32);
  run(
      [](const Value& a, const Value& b, const Value& out, const Value& k) {
        const Value at = offsets({32, 32});
        tl::store(out + at, tl::dot(tl::load(a + at, across(32) < k), tl::load(b + at)));
      },
      filled(f32, c.numel(), 1), tensor_of(f32, right), c, 3);
  EXPECT_EQ(values_of(c)[4], 3);
  EXPECT_TRUE(std::isnan(values_of(c)[5]));
}

TEST_P(MaskedProducts, KeepRowsThatAnyUseWants) {
  const auto ones = [](const Value& x) { return tl::load(x + offsets({32, 32})); };
  const Tensor x = filled(f32, std::int64_t{32} * 32, 1);
  const auto rows_of = [](int count, double value) {
    return numbers(std::int64_t{32} * 32, [=](int at) { return at < count * 32 ? value : 0; });
  };
  const auto expect = [&](const Numbers& wanted, const auto& body) {
    const Tensor out = filled(f32, x.numel());
    run([&](const Value& in, const Value& to,
            const Value& few) { body(ones(in), to + offsets({32, 32}), few); },
        x, out, 3);
    EXPECT_EQ(values_of(out), wanted);
  };
  expect(rows_of(30, 32), [](const Value& tile, const Value& to, const Value& few) {
    const Value product = tl::dot(tile, tile);
    tl::store(to, product, down(32) < few * 10);
    tl::store(to, product, down(32) < few);
  });
  expect(rows_of(3, 32 * 32), [](const Value& tile, const Value& to, const Value& few) {
    tl::store(to, tl::expand_dims(tl::sum(tl::dot(tile, tile), 0), 0), down(32) < few);
  });
  expect(rows_of(3, 32 * 32), [](const Value& tile, const Value& to, const Value& few) {
    tl::store(to, tl::dot(tile, tl::dot(tile, tile)), down(32) < few);
  });
  expect(rows_of(3, 32), [](const Value& tile, const Value& to, const Value& few) {
    tl::store(to, tl::trans(tl::dot(tile, tile)), down(32) < few);
  });
  // Each turn stores more rows of what the earlier ones have summed.
  expect(rows_of(20, 3 * 32), [](const Value& tile, const Value& to, const Value& few) {
    Value total = tl::full({32, 32}, 0, f32);
    for (const Value& turn : tl::range(0, few, 1, {total})) {
      const Value wanted = turn * 10;
      total = tl::dot(tile, tile, total);
      tl::store(to, total, down(32) < wanted);
    }
  });
}

TEST_P(MaskedProducts, NeverGatherByAnIndexThatWasLeftOut) {
  const Tensor wild = filled(i64, 4096, 1e15);
  run(
      [](const Value& x) {
        tl::store(x + offsets({64, 64}), tl::trans(tl::load(x + offsets({64, 64}))));
      },
      wild);  // It leaves those in scratch memory.
  const Tensor out = filled(f32, 3);
  run(
      [](const Value& to, const Value& table, const Value& indices, const Value& n) {
        const Value is_there = (down(16) < n) & (across(16) < n);
        const Value index = tl::load(indices + down(16) + across(16) * n, is_there);
        tl::store(to + tl::arange(16), tl::sum(tl::load(table + index), 0), tl::arange(16) < n);
      },
      out, tensor_of(f32, {0, 1, 10}), tensor_of(i64, {1, 1, 1, 1, 1, 2, 2, 2, 2}), 3);
  EXPECT_EQ(values_of(out), (Numbers{3, 12, 30}));
}

TEST_P(MaskedProducts, ReadWindowsWhereTheyLie) {
  const Numbers image = small_integers(400, 100, 1);
  const Numbers filter = small_integers(std::int64_t{16} * 32, 100, 2);
  const auto convolve = [](const Value& a, const Value& b, const Value& c, const Value& loaded,
                           const Value& stored, const Value& k) {
    const Value i = down(32);
    const Value p = across(16);
    const Value windows = a + (i / 5 * 40 + i % 5 * 2) + (p / 3 * 20 + p % 3);
    const Value right = tl::load(b + offsets({16, 32}), down(16) < k);
    tl::store(c + offsets({32, 32}), tl::dot(tl::load(windows, (i < loaded) & (p < k)), right),
              i < stored);
  };
  const Tensor a = tensor_of(f32, image);
  const Tensor b = tensor_of(f32, filter);
  const CompiledKernel kernel = kernel_of(convolve, a, b, a, 2, 2, 2);
  for (const auto& [loaded, stored] : {std::pair(32, 32), {25, 25}, {1, 1}, {7, 20}, {0, 3}}) {
    const Tensor c = filled(f32, std::int64_t{stored} * 32);
    kernel.launch({}, {a, b, c, loaded, stored, 9});
    EXPECT_EQ(values_of(c), sums(stored, 32, 9, [&, loaded = loaded](int i, int j, int p) {
                const double pixel = image[i / 5 * 40 + i % 5 * 2 + p / 3 * 20 + p % 3];
                return i < loaded ? pixel * filter[p * 32 + j] : 0;
              }));
  }
}

}  // namespace
}  // namespace gems::test
