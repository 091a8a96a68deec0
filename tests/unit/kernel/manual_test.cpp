// The examples of docs/kernels.md.

#include "runtime/core/file.h"
#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

// Scales each row of `x` to length 1.
void normalize_rows(const tl::Ptr& x, const tl::Index& columns, tl::Const<int> block) {
  const auto row = x + tl::program_id(0) * columns;
  auto squares = tl::full({block}, 0, tl::f32);
  for (const auto& start : tl::range(0, columns, block, {squares})) {
    const auto i = start + tl::arange(block);
    const auto part = tl::load(row + i, i < columns).to(tl::f32);
    squares += part * part;
  }
  const auto scale = tl::rsqrt(tl::sum(squares));
  for (const auto& start : tl::range(0, columns, block)) {
    const auto i = start + tl::arange(block);
    tl::store(row + i, tl::load(row + i, i < columns) * scale, i < columns);
  }
}

void normalize(const gems::Tensor& matrix) {
  const auto& shape = matrix.shape();
  tl::Kernel("normalize_rows", normalize_rows).launch({shape[0]}, matrix, shape[1], 256);
}

// Gives a kernel that replaces each of 64 numbers with this polynomial of it.
gems::CompiledKernel polynomial(const std::vector<float>& coefficients) {
  return gems::CompiledKernel(tl::trace("polynomial", [&](tl::Signature& takes) {
    const auto place = takes.pointer(tl::f32) + tl::arange(64);
    const auto x = tl::load(place);
    auto y = tl::full({64}, 0, tl::f32);
    for (const float coefficient : coefficients) y = y * x + coefficient;
    tl::store(place, y);
  }));
}

void add(const std::string& ttir, const gems::Tensor& x, const gems::Tensor& y) {
  const gems::CompiledKernel kernel(ttir, x.device());
  kernel.launch({(x.numel() + 1023) / 1024}, {x, y, x, x.numel()});
}

TEST(Manual, NormalizesRows) {
  const Tensor x = tensor_of(f32, numbers(2 * 1024, [](int i) { return i < 900 ? 2 : -3; }));
  normalize(x.slice(0, 0, 1800).view({2, 900}));
  const Numbers wanted = numbers(2 * 1024, [](int i) {
    return i < 900 ? 1 / 30.0 : i < 1800 ? -1 / 30.0 : -3;
  });
  EXPECT_THAT(values_of(x), testing::Pointwise(testing::DoubleNear(1e-8), wanted));
}

TEST(Manual, TracesAClosure) {
  const Tensor x = filled(f32, 64, 10);
  polynomial({1, 2, 3}).launch({}, {x});
  EXPECT_THAT(values_of(x), testing::Each(123));
}

TEST(Manual, LaunchesTtir) {
  const Tensor x = filled(f32, 1500, 1);
  add(read_file("tests/ttir/add.ttir"), x, filled(f32, 1500, 2));
  EXPECT_THAT(values_of(x), testing::Each(3));
}

TEST(Manual, ShowsNoCodeButThis) {
  const std::string manual = read_file("docs/kernels.md");
  const std::string tested = read_file("tests/unit/kernel/manual_test.cpp");
  constexpr std::string_view kOpening = "```cpp\n";
  int examples = 0;
  for (std::size_t at = 0; (at = manual.find(kOpening, at)) != std::string::npos; ++examples) {
    at += kOpening.size();
    EXPECT_THAT(tested, testing::HasSubstr(manual.substr(at, manual.find("```", at) - at)));
  }
  EXPECT_GT(examples, 0);
}

}  // namespace
}  // namespace gems::test
