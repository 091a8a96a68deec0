// The kernels that Triton itself wrote, in tests/ttir.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/core/file.h"
#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

CompiledKernel sample(const std::string& name) {
  return CompiledKernel(read_file("tests/ttir/" + name + ".ttir"), Device());
}

constexpr double kUntouched = -77;

Numbers with_untouched_end(Numbers values) {
  values.push_back(kUntouched);
  return values;
}

SUITE_ON_EACH_ARCH(Samples, OnEachArch);

TEST_P(Samples, Add) {
  const CompiledKernel add = sample("add");
  EXPECT_EQ(add.name(), "add");
  for (const int n : {0, 1, 15, 17, 63, 1023, 1024, 1025, 70'001}) {
    const Numbers x = small_integers(n, 100, 1);
    const Numbers y = small_integers(n, 100, 2);
    const Tensor out = filled(f32, n + 1, kUntouched);
    add.launch({n / 1024 + 1}, {tensor_of(f32, x), tensor_of(f32, y), out, n});
    EXPECT_EQ(values_of(out), with_untouched_end(numbers(n, [&](int i) { return x[i] + y[i]; })));
  }
}

TEST_P(Samples, Softmax) {
  constexpr int kRows = 3;
  const CompiledKernel softmax = sample("softmax");
  for (const int n : {1, 3, 16, 65, 777, 1024}) {
    const Numbers x = small_integers(kRows * n, 20);
    const Tensor out = filled(f32, kRows * n + 1, kUntouched);
    softmax.launch({kRows}, {tensor_of(f32, x), out, n});
    const Numbers got = values_of(out);
    for (int start = 0; start < kRows * n; start += n) {
      const Numbers powers = numbers(n, [&](int i) { return std::exp(x[start + i]); });
      const double total = std::reduce(powers.begin(), powers.end());
      for (int i = 0; i < n; ++i) {
        ASSERT_THAT(got[start + i] / (powers[i] / total), DoubleNear(1, 2e-6)) << n << " columns";
      }
    }
    EXPECT_EQ(got.back(), kUntouched);
  }
}

TEST_P(Samples, Matmul) {
  const CompiledKernel matmul = sample("matmul");
  for (const auto& size :
       std::vector<std::array<int, 3>>{{1, 1, 1}, {5, 3, 0}, {64, 64, 32}, {67, 131, 45}}) {
    const auto [m, n, k] = size;
    const Numbers a = small_integers(m * k, 4, 1);
    const Numbers b = small_integers(k * n, 4, 2);
    const Tensor c = filled(f32, m * n + 1, kUntouched);
    matmul.launch({(m + 63) / 64, (n + 63) / 64},
                  {tensor_of(f32, a), tensor_of(f32, b), c, m, n, k});
    Numbers wanted(m * n);
    for (int at = 0; at < m * n; ++at) {
      for (int p = 0; p < k; ++p) wanted[at] += a[at / n * k + p] * b[p * n + at % n];
    }
    EXPECT_EQ(values_of(c), with_untouched_end(wanted));
  }
}

TEST_P(Samples, ArgmaxAndCumsum) {
  const CompiledKernel kernel = sample("argmax_cumsum");
  for (const int n : {1, 7, 100, 256}) {
    Numbers x = small_integers(n, 9, n);  // With many ties.
    const Tensor index = filled(i32, 1, -1);
    const Tensor sums = filled(f32, n + 1, kUntouched);
    kernel.launch({}, {tensor_of(f32, x), index, sums, n});
    EXPECT_THAT(values_of(index), ElementsAre(std::ranges::max_element(x) - x.begin()));
    std::partial_sum(x.begin(), x.end(), x.begin());
    EXPECT_EQ(values_of(sums), with_untouched_end(x));
  }
}

TEST_P(Samples, CountValues) {
  const CompiledKernel kernel = sample("count_values");
  for (const int n : {0, 1, 257, 100'003}) {
    Numbers x = small_integers(n, 3);
    Numbers wanted(7);
    for (double& value : x) ++wanted[static_cast<int>(value += 3)];
    const Tensor counts = filled(i32, 7);
    kernel.launch({5}, {tensor_of(i64, x), counts, n});
    EXPECT_EQ(values_of(counts), wanted);
  }
}

}  // namespace
}  // namespace gems::test
