#include "tests/unit/ops/compare.h"

namespace gems::test {
namespace {

SUITE_ON_EACH_ARCH(Products, OperatorTest);

using Shapes = std::pair<Dims, Dims>;

const std::vector<Shapes> shapes{{{1, 1}, {1, 1}},
                                 {{7, 5}, {5, 3}},
                                 {{65, 130}, {130, 70}},
                                 {{260, 20}, {20, 270}},
                                 {{300}, {300}},
                                 {{40}, {3, 40, 50}},
                                 {{3, 50, 40}, {40}},
                                 {{4, 9, 33}, {33, 20}},
                                 {{1, 600}, {600, 90}},
                                 {{5, 4500}, {4500, 20}},
                                 {{2, 1, 6, 8}, {3, 8, 17}}};

void expect_match(const Shapes& pair, DType type, Layout a, Layout b, Layout out) {
  const auto depth = static_cast<double>(pair.first.back());
  EXPECT_TRUE(matches_reference(
      "matmul", {random_tensor(pair.first, type, a), random_tensor(pair.second, type, b)},
      16 * std::sqrt(depth), out));
}

TEST_P(Products, TakeEveryNumberType) {
  for_pairs(shapes, std::span(kAllTypes).subspan(1), [](const Shapes& pair, DType type) {
    expect_match(pair, type, Layout::contiguous, Layout::contiguous, Layout::contiguous);
  });
}

TEST_P(Products, FollowEveryLayout) {
  for_pairs(shapes, kAllLayouts, [](const Shapes& pair, Layout layout) {
    const Layout out = layout == Layout::repeated ? Layout::padded : layout;
    expect_match(pair, f32, layout, Layout::contiguous, out);
    expect_match(pair, f32, Layout::padded, layout, Layout::contiguous);
  });
}

TEST(Product, GivesKnownValuesAndShapes) {
  const Tensor a = tensor_of(f32, {2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor v = tensor_of(f32, {3}, {1, 0, -1});
  EXPECT_THAT(values_of(matmul(a, a.transpose(0, 1))), ElementsAre(14, 32, 32, 77));
  EXPECT_THAT(values_of(matmul(a, v)), ElementsAre(-2, -2));
  EXPECT_EQ(to_string(matmul(v, a.transpose(0, 1))), "f32[2]");
  EXPECT_EQ(to_string(matmul(v, v)), "f32[]");
  EXPECT_THAT(values_of(matmul(filled(bf16, {1, 512}, 1), filled(bf16, {512, 1}, 1))), Each(512));
}

TEST(Product, DoesNotDependOnTheThreads) {
  for (const std::int64_t rows : {1, 9, 70, 300}) {
    const Tensor a = random_tensor({rows, 200}, f32);
    const Tensor b = random_tensor({200, 333}, f32);
    const auto on = [&](int threads) {
      const ScopedEnv count("GEMS_NUM_THREADS", std::to_string(threads));
      return values_of(matmul(a, b));
    };
    EXPECT_EQ(on(1), on(7));
  }
}

TEST(Product, OfFewRowsAndALargeMatrixIsSummedInParts) {
  for (const DType type : {f32, bf16}) {
    const Tensor b = random_tensor({1004, 301}, type);
    for (const Dims& shape : {Dims{1004}, Dims{3, 1004}, Dims{2, 2, 1004}}) {
      EXPECT_TRUE(matches_reference("matmul", {random_tensor(shape, type), b}, 512));
    }
    const Tensor a = random_tensor({2, 1004}, type, Layout::padded);
    const Tensor bias = random_tensor({301}, type);
    EXPECT_TRUE(matches_reference("addmm", {bias, a, b, arg("beta", 30), arg("alpha", -2)}, 1024));
  }
}

TEST(Product, OfManyTermsStaysAccurate) {
  const Tensor ones = filled(f32, {1}, 1).as_strided({20'000'000}, {0});
  EXPECT_THAT(values_of(matmul(ones, ones)), ElementsAre(20'000'000));
}

TEST(Product, KeepsInfinityInItsOwnRow) {
  const Tensor a = tensor_of(f32, {2, 1}, {kInf, 1});
  EXPECT_THAT(values_of(matmul(a, tensor_of(f32, {1, 2}, {2, 0}))),
              ElementsAre(kInf, IsNan(), 2, 0));
}

TEST(Product, OfNoTermsIsZero) {
  EXPECT_THAT(values_of(matmul(Tensor::empty({2, 0}, f32), Tensor::empty({0, 1}, f32))),
              ElementsAre(0, 0));
}

TEST(Product, RefusesWhatDoesNotFit) {
  const auto refusal = [](const Dims& a, const Dims& b, DType left, DType right) {
    return [=] { matmul(Tensor::empty(a, left), Tensor::empty(b, right)); };
  };
  EXPECT_THAT(refusal({2, 3}, {4, 5}, f32, f32),
              Invalid("[matmul] Cannot multiply f32[2,3] by f32[4,5]: the first has 3 columns, and "
                      "the second 4 rows."));
  EXPECT_THAT(refusal({2, 1, 1}, {3, 1, 1}, f32, f32), Invalid("[2] and [3] do not broadcast"));
  EXPECT_THAT(refusal({}, {1}, f32, f32), Invalid("each needs a dimension"));
  EXPECT_THAT(refusal({1}, {1}, f32, f64), Invalid("the types differ"));
  EXPECT_THAT(refusal({1}, {1}, boolean, boolean), Invalid("booleans"));
}

}  // namespace
}  // namespace gems::test
