#include <sys/mman.h>

#include "tests/unit/ops/compare.h"

namespace gems::test {
namespace {

SUITE_ON_EACH_ARCH(PointwiseOps, OperatorTest);

TEST_P(PointwiseOps, AddAndMulTakeEveryPairOfTypes) {
  for_pairs(kAllTypes, kAllTypes, [](DType a, DType b) {
    const Tensor x = random_tensor({133}, a);
    const Tensor y = random_tensor({133}, b);
    EXPECT_TRUE(matches_reference("add", {x, y}));
    EXPECT_TRUE(matches_reference("mul", {x, y}));
  });
}

TEST_P(PointwiseOps, TakeNumbersOnEitherSide) {
  for_pairs(kAllTypes, std::array<Scalar, 3>{true, 300, -0.1}, [](DType type, Scalar number) {
    const Tensor x = random_tensor({70}, type);
    EXPECT_TRUE(matches_reference("add", {x, number, arg("alpha", 3)}, 4));
    EXPECT_TRUE(matches_reference("mul", {number, x}));
  });
}

TEST_P(PointwiseOps, ActivationsTakeEveryRealType) {
  for (const DType type : kReals) {
    const Tensor x = random_tensor({4099}, type);
    EXPECT_TRUE(matches_reference("gelu", {x}, 1));
    EXPECT_TRUE(matches_reference("gelu", {x, "tanh"}, 1));
    EXPECT_TRUE(matches_reference("silu", {x}));
  }
}

TEST_P(PointwiseOps, CopyCastsBetweenAllTypes) {
  for_pairs(kAllTypes, kAllTypes, [](DType from, DType to) {
    EXPECT_TRUE(matches_reference(
        "copy", {random_tensor({5, 19}, from, Layout::padded), arg("dtype", to)}));
  });
}

TEST_P(PointwiseOps, FollowEveryLayout) {
  for_pairs(kAllLayouts, kWritableLayouts, [](Layout in, Layout out) {
    for (const Dims& shape : {Dims{3, 70, 67}, Dims{1100, 3}, Dims{5, 1030}}) {
      EXPECT_TRUE(matches_reference(
          "add", {random_tensor(shape, f32, in), random_tensor(shape, f32)}, 0, out));
    }
  });
}

TEST_P(PointwiseOps, Broadcast) {
  const std::vector<std::pair<Dims, Dims>> pairs{
      {{}, {}},
      {{}, {9}},
      {{70, 1}, {1, 90}},
      {{2, 1, 5, 1}, {3, 1, 17}},
      {{2, 1, 2, 1, 2, 1, 2, 1, 2}, {3, 1, 3, 1, 3, 1, 3, 1}}};
  for (const auto& [a, b] : pairs) {
    EXPECT_TRUE(matches_reference("mul", {random_tensor(a, i32), random_tensor(b, i32)}));
  }
}

TEST_P(PointwiseOps, GiveKnownValues) {
  const Tensor x = tensor_of(f32, {3}, {-1, 0, 2});
  EXPECT_THAT(values_of(add(x, x, 0.5)), ElementsAre(-1.5, 0, 3));
  EXPECT_THAT(values_of(mul(x, -2)), ElementsAre(2, 0, -4));
  EXPECT_THAT(values_of(gelu(x)), Pointwise(DoubleNear(2e-7), {-0.15865525, 0.0, 1.95449974}));
  EXPECT_THAT(values_of(gelu(x, "tanh")),
              Pointwise(DoubleNear(2e-7), {-0.15880801, 0.0, 1.95459769}));
  EXPECT_THAT(values_of(silu(x)), Pointwise(DoubleNear(2e-7), {-0.26894142, 0.0, 1.76159416}));
}

TEST_P(PointwiseOps, ActivationsSurviveExtremes) {
  const Tensor x = tensor_of(f32, {5}, {0x1p127, -0x1p127, kInf, kNan, -200});
  for (const Tensor& y : {gelu(x), gelu(x, "tanh"), silu(x)}) {
    EXPECT_THAT(values_of(y), ElementsAre(0x1p127, 0, kInf, IsNan(), 0));
  }
}

TEST(PointwiseOp, IntegersWrapAndBooleansAreLogic) {
  EXPECT_THAT(values_of(add(tensor_of(u8, {2}, {250, 1}), 10)), ElementsAre(4, 11));
  EXPECT_EQ(mul(filled(i64, {1}, (1LL << 62) + 1), 3).at({0}).to_int(), -(1LL << 62) + 3);
  const Tensor a = tensor_of(boolean, {4}, {0, 0, 1, 1});
  const Tensor b = tensor_of(boolean, {4}, {0, 1, 0, 1});
  EXPECT_THAT(values_of(add(a, b)), ElementsAre(0, 1, 1, 1));
  EXPECT_THAT(values_of(mul(a, b)), ElementsAre(0, 0, 0, 1));
}

TEST(PointwiseOp, DivisionHasPyTorchsSignsAndRaisesNoSignal) {
  const CapturedLog log;
  const OperatorFilter to_the_references{.exclude = {"floor_divide", "remainder"}};
  for (const OperatorFilter& filter : {to_the_references, OperatorFilter()}) {
    set_operator_filter(filter);
    for (const DType type : {i32, i64}) {
      const std::int64_t least = type == i32 ? INT32_MIN : INT64_MIN;
      const Tensor x = tensor_of(type, {5}, {7, -7, 7, -7, least});
      const Tensor y = tensor_of(type, {5}, {2, 2, -2, -2, -1});
      EXPECT_THAT(values_of(floor_divide(x, y)), ElementsAre(3, -4, -4, 3, least));
      EXPECT_THAT(values_of(remainder(x, y)), ElementsAre(1, 1, -1, -1, 0));
      y.set({1}, 0);
      EXPECT_THAT([&] { floor_divide(x, y); }, Invalid("integers cannot be divided by that"));
      EXPECT_THAT([&] { remainder(x, 0); }, Invalid("integers cannot be divided by that"));
    }
    const Tensor x = tensor_of(f32, {4}, {7.5, -7.5, 7.5, -7.5});
    const Tensor y = tensor_of(f32, {4}, {2, 2, -2, -2});
    EXPECT_THAT(values_of(floor_divide(x, y)), ElementsAre(3, -4, -4, 3));
    EXPECT_THAT(values_of(remainder(x, y)), ElementsAre(1.5, 0.5, -0.5, -1.5));
  }
}

TEST(PointwiseOp, PromotesAsPyTorchDoes) {
  const auto type_of = [](const Argument& a, const Argument& b) {
    return explain("add", {a, b}).outputs[0].dtype();
  };
  const auto vector = [](DType type) { return Tensor::placeholder({2}, type); };
  const auto zero_dim = [](DType type) { return Tensor::placeholder({}, type); };
  EXPECT_EQ(type_of(vector(u8), vector(i8)), i16);
  EXPECT_EQ(type_of(vector(f16), vector(bf16)), f32);
  EXPECT_EQ(type_of(vector(i64), vector(f16)), f16);
  EXPECT_EQ(type_of(vector(f16), zero_dim(f64)), f16);
  EXPECT_EQ(type_of(vector(i8), zero_dim(i64)), i8);
  EXPECT_EQ(type_of(vector(i32), zero_dim(f64)), f64);
  EXPECT_EQ(type_of(zero_dim(i32), zero_dim(i64)), i64);
  EXPECT_EQ(type_of(vector(bf16), 0.5), bf16);
  EXPECT_EQ(type_of(vector(i64), 0.5), f32);
  EXPECT_EQ(type_of(vector(boolean), 1), i64);
  EXPECT_EQ(type_of(vector(boolean), true), boolean);
  EXPECT_EQ(type_of(2, 3.5), f32);
}

TEST(PointwiseOp, RoundsToThePromotedTypeBeforeAWiderOut) {
  const Tensor out = filled(f64, {1}, 0);
  add_out(out, filled(bf16, {1}, 256), filled(bf16, {1}, 1));
  EXPECT_THAT(values_of(out), ElementsAre(256));
  add_out(out, filled(u8, {1}, 255), 2);
  EXPECT_THAT(values_of(out), ElementsAre(1));
}

TEST(PointwiseOp, KeepsAZeroDimFactorOfAHalfWide) {
  EXPECT_THAT(values_of(mul(filled(f16, {1}, 0x1p-10), filled(i64, {}, 1 << 17))),
              ElementsAre(128));
  EXPECT_THAT(values_of(mul(filled(bf16, {1}, 3), filled(i64, {}, 257))), ElementsAre(772));
  EXPECT_THAT(values_of(mul(filled(bf16, {1}, 3), filled(i64, {1}, 257))), ElementsAre(768));
}

TEST(PointwiseOp, CopyBroadcastsAndRoundsToNearestEven) {
  const Tensor out = filled(bf16, {2, 2}, 0);
  copy_out(out, tensor_of(f32, {2}, {257, 259}));
  EXPECT_THAT(values_of(out), ElementsAre(256, 260, 256, 260));
  EXPECT_THAT(values_of(copy(tensor_of(f32, {2}, {-1.9, 2.9}), i8)), ElementsAre(-1, 2));
  const Tensor like = call("copy", filled(i16, {2}, 0), filled(f32, {}, 7.5))[0];
  EXPECT_EQ(to_string(like), "i16[2]");
  EXPECT_THAT(values_of(like), ElementsAre(7, 7));
}

TEST(PointwiseOp, RefusesWhatPyTorchDoes) {
  const Tensor whole = filled(i8, {2, 3}, 1);
  const Tensor real = filled(f32, {2}, 1);
  EXPECT_THAT([&] { add(whole, real); },
              Invalid("[add] The shapes [2,3] and [2] do not broadcast"));
  EXPECT_THAT([&] { add(whole, whole, 0.5); }, Invalid("alpha cannot be a real"));
  EXPECT_THAT([&] { add(whole, whole, true); }, Invalid("alpha cannot be a boolean"));
  EXPECT_THAT([&] { add(whole, whole, 300); }, Invalid("alpha is 300, which does not fit i8"));
  EXPECT_THAT([&] { mul_out(whole, whole, 0.5); }, Invalid("f32, which out cannot hold"));
  EXPECT_THAT([&] { silu(whole); }, Invalid("[silu] The input is i8"));
  EXPECT_THAT([&] { copy_out(filled(f32, {3}, 0), whole); }, Invalid("does not broadcast to [3]"));
  EXPECT_THAT([&] { gelu(real, "fast"); }, Fails(ErrorCode::usage, "none or tanh"));
}

TEST(AnyOp, ReachesElementsPast32BitOffsets) {
  constexpr std::int64_t kStride = (std::int64_t{1} << 31) + 5;
  constexpr std::size_t kBytes = 3 * kStride * sizeof(float);
  void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  const Tensor far = Tensor::wrap(memory, f32, {3, 2}, {kStride, 1});
  copy_out(far, tensor_of(f32, {3, 2}, {1, 2, 3, 4, 6, 5}));
  EXPECT_EQ(static_cast<float*>(memory)[2 * kStride], 6);
  EXPECT_THAT(values_of(add(far, far)), ElementsAre(2, 4, 6, 8, 12, 10));
  EXPECT_THAT(values_of(sum(far, {0})), ElementsAre(10, 11));
  EXPECT_THAT(values_of(argmax(far)), ElementsAre(4));
  EXPECT_THAT(values_of(matmul(far.transpose(0, 1), far)), ElementsAre(46, 44, 44, 45));
  EXPECT_TRUE(matches_reference("softmax", {far, 0}));
  EXPECT_TRUE(matches_reference("layer_norm", {far, 2}, 1));
  munmap(memory, kBytes);
}

}  // namespace
}  // namespace gems::test
