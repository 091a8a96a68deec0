#include "tests/unit/ops/compare.h"

namespace gems::test {
namespace {

SUITE_ON_EACH_ARCH(Reductions, OperatorTest);

struct Case {
  Dims shape;
  Dims dims;
};

// Short and long rows, along and across memory, and rows so few and long that they are cut up.
const std::vector<Case> cases{
    {{37, 5}, {1}},     {{3, 777}, {-1}},  {{70, 5000}, {1}},   {{300, 270}, {0}},
    {{2, 70001}, {1}},  {{40000, 3}, {0}}, {{5, 6, 7}, {0, 2}}, {{9, 1, 40}, {1}},
    {{33, 20, 70}, {}}, {{}, {0}}};

/// How large the partial sums of that many random terms get.
double scale_of(const Tensor& x) { return 4 * std::sqrt(static_cast<double>(x.numel())); }

void expect_all_match(const Tensor& x, const Dims& dims, Layout out = Layout::contiguous) {
  const bool keepdim = x.numel() % 2 == 0;
  EXPECT_TRUE(matches_reference("sum", {x, dims, keepdim}, scale_of(x), out));
  EXPECT_TRUE(matches_reference("amax", {x, dims, keepdim}, 0, out));
  if (x.dtype() == boolean) return;
  const Argument dim = dims.size() == 1 ? Argument(dims[0]) : Argument();
  EXPECT_TRUE(matches_reference("argmax", {x, dim, keepdim}, 0, out));
}

TEST_P(Reductions, TakeEveryType) {
  for_pairs(cases, kAllTypes, [](const Case& each, DType type) {
    expect_all_match(random_tensor(each.shape, type), each.dims);
  });
}

TEST_P(Reductions, FollowEveryLayout) {
  for_pairs(cases, kAllLayouts, [](const Case& each, Layout layout) {
    expect_all_match(random_tensor(each.shape, f32, layout), each.dims,
                     layout == Layout::repeated ? Layout::contiguous : layout);
  });
}

TEST_P(Reductions, SumCastsItsInputFirst) {
  for_pairs(
      std::array{f32, i16}, std::array{boolean, u8, i32, bf16, f64}, [](DType from, DType to) {
        const Tensor x = random_tensor({3, 50}, from);
        EXPECT_TRUE(matches_reference("sum", {x, 1, arg("dtype", to)}, from == f32 ? 30 : 3e5));
      });
  EXPECT_THAT(values_of(sum(filled(f32, {4}, 1.9), {}, false, i32)), ElementsAre(4));
}

TEST_P(Reductions, PropagateNanAndTakeTheFirstOfTies) {
  for (const std::int64_t length : {9, 6000, 100'000}) {
    const Tensor x = filled(f32, {4, length}, -kInf);
    for (const std::int64_t at : {length / 2, length - 1}) {
      x.set({1, at}, 5);
      x.set({2, at}, kNan);
    }
    x.set({2, 0}, kInf);
    x.set({3, length - 1}, -1e38);
    const Tensor turned = x.transpose(0, 1).contiguous();
    for (const auto& [input, dim] : {std::pair(x, 1), std::pair(turned, 0)}) {
      EXPECT_THAT(values_of(argmax(input, dim)),
                  ElementsAre(0, length / 2, length / 2, length - 1));
      EXPECT_THAT(values_of(amax(input, {dim})), ElementsAre(-kInf, 5, IsNan(), -1e38F));
      const auto [largest, where] = max(input, dim);
      EXPECT_THAT(values_of(largest), ElementsAre(-kInf, 5, IsNan(), -1e38F));
      EXPECT_EQ(values_of(where), values_of(argmax(input, dim)));
      EXPECT_THAT(values_of(sum(input, {dim})), ElementsAre(-kInf, -kInf, IsNan(), -kInf));
    }
  }
}

TEST(Reduction, GivesKnownValues) {
  const Tensor x = tensor_of(i8, {2, 3}, {100, -7, 120, 127, 127, -128});
  EXPECT_EQ(to_string(sum(x, {0}, true)), "i64[1,3]");
  EXPECT_THAT(values_of(sum(x, {0})), ElementsAre(227, 120, -8));
  EXPECT_THAT(values_of(amax(x, {1})), ElementsAre(120, 127));
  EXPECT_THAT(values_of(argmax(x)), ElementsAre(3));
  EXPECT_THAT(values_of(argmax(x.transpose(0, 1))), ElementsAre(1));
  EXPECT_EQ(to_string(argmax(x, {}, true)), "i64[1,1]");
  EXPECT_EQ(amax(filled(i64, {3}, INT64_MIN)).at({}).to_int(), INT64_MIN);
}

TEST(Reduction, AccumulatesInMoreThan16Bits) {
  EXPECT_THAT(values_of(sum(filled(bf16, {512}, 1))), ElementsAre(512));
  EXPECT_THAT(values_of(sum(filled(f16, {4096, 2}, 1), {0})), ElementsAre(4096, 4096));
}

TEST_P(Reductions, LongSumsStayAccurate) {
  constexpr std::int64_t kCount = 20'000'000;
  const Tensor tenths = filled(f32, {4}, 0.1);
  const double right = kCount * static_cast<double>(0.1F);
  EXPECT_THAT(values_of(sum(tenths.as_strided({kCount}, {0}))),
              Each(DoubleNear(right, right * 1e-6)));
  EXPECT_THAT(values_of(sum(tenths.as_strided({kCount, 4}, {0, 1}).contiguous(), {0})),
              Each(DoubleNear(right, right * 1e-6)));
}

TEST(Reduction, IsTheSameOnAnyNumberOfThreads) {
  const Tensor x = random_tensor({500'000}, f32);
  const auto on = [&](const char* threads) {
    const ScopedEnv setting("GEMS_NUM_THREADS", threads);
    return values_of(sum(x));
  };
  EXPECT_EQ(on("1"), on("5"));
}

TEST(Reduction, HandlesEmptyTensors) {
  const Tensor none = Tensor::empty({0, 3}, f32);
  EXPECT_THAT(values_of(sum(none, {0})), ElementsAre(0, 0, 0));
  EXPECT_THAT(values_of(sum(none)), ElementsAre(0));
  EXPECT_THAT(values_of(prod(none, {0})), ElementsAre(1, 1, 1));
  EXPECT_THAT(values_of(mean(none)), ElementsAre(IsNan()));
  EXPECT_THAT([&] { max(none); }, Invalid("empty"));
  EXPECT_EQ(to_string(amax(none, {1})), "f32[0]");
  const auto refused = Invalid("Dimension 0 of f32[0,3] is empty");
  EXPECT_THAT([&] { amax(none); }, refused);
  EXPECT_THAT([&] { argmax(none, 0); }, refused);
}

TEST(Reduction, OfAZeroDimTensorIsItsElement) {
  const Tensor x = filled(f32, {}, 3);
  for (const Tensor& result : {sum(x), prod(x), mean(x), max(x), amax(x, {0})}) {
    EXPECT_EQ(to_string(result), "f32[]");
    EXPECT_THAT(values_of(result), ElementsAre(3));
  }
}

TEST(Reduction, RefusesBadDimensions) {
  const Tensor x = filled(f32, {2, 3}, 1);
  EXPECT_THAT([&] { sum(x, {2}); }, Invalid("Give one from -2 to 1"));
  EXPECT_THAT([&] { amax(x, {1, -1}); }, Invalid("dim=[1,-1] twice"));
  EXPECT_THAT([&] { argmax(copy(x, boolean)); }, Invalid("is bool"));
}

}  // namespace
}  // namespace gems::test
