#include "gems/tensor.h"

#include <cmath>
#include <cstring>

#include "runtime/core/elements.h"
#include "tests/support/sandbox.h"
#include "tests/support/tensors.h"

namespace gems::test {
namespace {

using enum DType;
using testing::ElementsAre;

TEST(Tensor, ViewsShareMemory) {
  const Tensor x = tensor_of(i32, {2, 3}, {0, 1, 2, 3, 4, 5});
  const Tensor turned = x.transpose(0, -1);
  EXPECT_FALSE(turned.is_contiguous());
  EXPECT_THAT(values_of(turned.contiguous().view({6})), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(values_of(x.slice(1, 0, 3, 2)), ElementsAre(0, 2, 3, 5));
  EXPECT_THAT(values_of(x.as_strided({3}, {-2}, 5)), ElementsAre(5, 3, 1));
  turned.set({2, 0}, 9);
  EXPECT_EQ(x.at({0, 2}).to_int(), 9);
  EXPECT_EQ(x.contiguous().data(), x.data());
}

TEST(Tensor, MayStartAtAnyByteOfTheHost) {
  alignas(8) std::array<char, 17> bytes{};
  const Tensor x = Tensor::wrap(&bytes[1], f32, {2, 2});
  x.assign(filled(f32, {2, 2}, 3));
  x.set({0, 1}, 5);
  EXPECT_THAT(values_of(x.transpose(0, 1).contiguous()), ElementsAre(3, 3, 5, 3));
}

TEST(Tensor, OfAnySizeStartsAtACacheLineAndHasItsOwnBytes) {
  std::vector<Tensor> tensors;
  for (std::int64_t size = 1; size < 1100; ++size) {
    tensors.push_back(Tensor::empty({size}, u8, Device()));
    std::memset(tensors.back().data(), static_cast<std::uint8_t>(size), size);
  }
  for (const Tensor& x : tensors) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(x.data()) % 64, 0);
    EXPECT_THAT(values_of(x), testing::Each(x.numel() % 256));
  }
}

TEST(Tensor, AViewKeepsItsOwnerAlive) {
  auto owner = std::make_shared<float>(1);
  const std::weak_ptr<float> watch = owner;
  std::optional<Tensor> view = Tensor::wrap(owner.get(), f32, {1}, {1}, owner).view({});
  owner.reset();
  EXPECT_FALSE(watch.expired());
  view.reset();
  EXPECT_TRUE(watch.expired());
}

TEST(Tensor, RefusesWhatCannotBe) {
  const Tensor x = filled(f32, {2, 3}, 0);
  EXPECT_THAT([] { Tensor::placeholder({2, -1}, f32); }, Invalid("negative size"));
  EXPECT_THAT([] { Tensor::placeholder({1LL << 40, 1LL << 40}, u8); },
              Invalid("too many elements"));
  EXPECT_THAT([] { Tensor::placeholder(Dims(65, 1), u8); }, Invalid("the limit is 64"));
  EXPECT_THAT([] { Tensor::wrap(nullptr, f32, {1}); }, Invalid("is null"));
  EXPECT_THAT([&] { x.as_strided({2}, {INT64_MAX}); }, Invalid("do not fit the shape"));
  EXPECT_THAT([&] { x.slice(1, 2, 4); }, Invalid("2:4:1 is not a range"));
  EXPECT_THAT([&] { x.transpose(0, 1).view({6}); }, Invalid("must be contiguous"));
  EXPECT_THAT([&] { x.at({2, 0}); }, Invalid("has no element [2,0]"));
}

TEST(SmallVector, OutgrowsItsOwnStorage) {
  Dims dims;
  for (int i = 0; i < 20; ++i) dims.push_back(i);
  const Dims copy = dims;
  const Dims moved = std::move(dims);
  EXPECT_EQ(moved, copy);
  EXPECT_EQ(moved.size(), 20U);
  EXPECT_EQ(moved.back(), 19);
  EXPECT_NE(moved, Dims(20, 0));
}

TEST(DType, HasTwoSetsOfNames) {
  for (const DType type : kAllTypes) EXPECT_EQ(parse_dtype(to_string(type)), type);
  EXPECT_EQ(parse_dtype(" BFloat16 "), bf16);
  EXPECT_THAT([] { parse_dtype("f8"); }, Fails(ErrorCode::usage, "bool u8 i8"));
}

TEST(Elements, RoundOnceToNearestEven) {
  const auto rounded = [](DType type, Scalar value) { return round_to(type, value).to_double(); };
  EXPECT_EQ(rounded(f16, 2049), 2048);
  EXPECT_EQ(rounded(f16, 2051), 2052);
  EXPECT_EQ(rounded(f16, 65519.9), 65504);
  EXPECT_EQ(rounded(f16, 65520), INFINITY);
  EXPECT_EQ(rounded(f16, 0x1p-25), 0);
  EXPECT_EQ(rounded(f16, 0x1.1p-25), 0x1p-24);
  EXPECT_EQ(rounded(bf16, 1 + 0x1p-8), 1);
  EXPECT_EQ(rounded(bf16, 1 + 0x1p-8 + 0x1p-50), 1 + 0x1p-7);
  EXPECT_EQ(rounded(bf16, (1LL << 60) + (1LL << 52) + 1), 0x1.02p60);
  EXPECT_TRUE(std::isnan(rounded(bf16, NAN)));
  EXPECT_EQ(rounded(i8, 200), -56);
  EXPECT_EQ(rounded(i32, -2.9), -2);
  EXPECT_EQ(rounded(boolean, 0.1), 1);
}

}  // namespace
}  // namespace gems::test
