// Compiled random programs against their plain evaluation. For a longer search, set TEST_SEEDS to a
// range such as 1000-5000.

#include "tests/unit/kernel/random_program.h"

#include <cmath>
#include <cstdlib>
#include <cstring>

#include "runtime/core/elements.h"

namespace gems::test {
namespace {

std::vector<Tensor> fresh_memories() {
  static const auto originals = [] {
    std::vector<Tensor> all;
    all.reserve(kAllTypes.size());
    for (const DType type : kAllTypes) {
      all.push_back(tensor_of(type, small_integers(kMemorySize, type == boolean ? 1 : 50)));
    }
    return all;
  }();
  std::vector<Tensor> copies;
  for (const Tensor& original : originals) {
    copies.push_back(Tensor::empty(original.shape(), original.dtype(), Device()));
    copy_elements(original, copies.back());
  }
  return copies;
}

testing::AssertionResult same_elements(const Tensor& got, const Tensor& wanted) {
  if (std::memcmp(got.data(), wanted.data(), got.numel() * size_of(got.dtype())) == 0) {
    return testing::AssertionSuccess();
  }
  for (int i = 0; i < got.numel(); ++i) {
    const double a = got.at({i}).to_double();
    const double b = wanted.at({i}).to_double();
    if (std::isnan(a) && std::isnan(b)) continue;
    if (a == b && got.at({i}).to_int() == wanted.at({i}).to_int()) continue;
    return testing::AssertionFailure()
           << "element " << i << " of " << to_string(got) << " is " << a << ", not " << b;
  }
  return testing::AssertionSuccess();
}

void random_kernel(const tl::Values& memories, const tl::Value& zero, tl::Const<unsigned> seed) {
  const Tracer tracer(memories, zero);
  RandomProgram(tracer, seed).run();
}

void check_program(unsigned seed) {
  const std::vector<Tensor> wanted = fresh_memories();
  const Evaluator evaluator(wanted);
  RandomProgram(evaluator, seed).run();

  const std::vector<Tensor> got = fresh_memories();
  tl::Kernel("random", random_kernel).launch({}, got, 0, seed);
  for (std::size_t i = 0; i < got.size(); ++i) ASSERT_TRUE(same_elements(got[i], wanted[i]));
}

TEST(RandomPrograms, AgreeWithPlainEvaluation) {
  unsigned first = 0;
  unsigned last = 120;
  if (const char* range = std::getenv("TEST_SEEDS")) {
    char dash = 0;
    ASSERT_TRUE(std::istringstream(range) >> first >> dash >> last);
  }
  const std::vector<std::string> archs = runnable_archs();
  for (unsigned seed = first; seed < last; ++seed) {
    const std::string& name = archs[seed % archs.size()];
    SCOPED_TRACE(testing::Message() << "seed " << seed << " on " << name);
    const ScopedEnv arch("GEMS_CPU_ARCH", name);
    EXPECT_NO_THROW(check_program(seed));
  }
}

}  // namespace
}  // namespace gems::test
