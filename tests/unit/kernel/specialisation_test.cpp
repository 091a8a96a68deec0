// Which launches share a compiled kernel, and which do not.

#include "runtime/kernel/digest.h"
#include "runtime/kernel/protocol.h"
#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

using testing::Each;
using testing::ElementsAre;

void gather(const tl::Ptr& x, const tl::Ptr& out, const tl::Stride& stride, const tl::Index& n,
            const tl::Value& factor, tl::Const<int> block) {
  const auto i = tl::arange(block);
  tl::store(out + i, tl::load(x + i * stride, i < n) * factor, i < n);
}

class Specialisation : public WithEmptyCaches {
 protected:
  /// Checks the result, and says whether the launch needed a new kernel.
  bool compiles(const Tensor& x, int stride, int n, auto factor, int block) {
    const auto before = compiled();
    const Tensor out = filled(f64, n);
    tl::Kernel("gather", gather).launch({}, x, out, stride, n, factor, block);
    EXPECT_EQ(values_of(out),
              numbers(n, [&](int i) { return x.at({i * stride}).to_double() * factor; }));
    return compiled() > before;
  }

  Tensor x_ = tensor_of(f32, small_integers(64));
};

TEST_F(Specialisation, IgnoresRunTimeValues) {
  EXPECT_TRUE(compiles(x_, 2, 5, 2.0F, 8));
  EXPECT_FALSE(compiles(x_, 3, 5, 2.0F, 8));
  EXPECT_FALSE(compiles(x_, 2, 1, 1.0F, 8));
  EXPECT_FALSE(compiles(x_.slice(0, 4, 40), 2, 0, 0.0F, 8));
  EXPECT_EQ(counted(&Stats::memory_cache_hits), 3);
}

TEST_F(Specialisation, FollowsConstantsTypesAlignmentAndSpecialStrides) {
  for (const bool is_new : {true, false}) {
    EXPECT_EQ(compiles(x_, 2, 5, 2.0F, 8), is_new);
    EXPECT_EQ(compiles(x_, 2, 12, 2.0F, 16), is_new);
    EXPECT_EQ(compiles(x_, 2, 5, 2, 8), is_new);
    EXPECT_EQ(compiles(tensor_of(f16, values_of(x_)), 2, 5, 2.0F, 8), is_new);
    EXPECT_EQ(compiles(x_.slice(0, 1, 40), 2, 5, 2.0F, 8), is_new);
    EXPECT_EQ(compiles(x_, 1, 5, 2.0F, 8), is_new);
    EXPECT_EQ(compiles(x_, 0, 5, 2.0F, 8), is_new);
  }
}

TEST_F(Specialisation, FollowsTheArchAndTheDevicesTypes) {
  for (const std::string& name : runnable_archs()) {
    const ScopedEnv arch("GEMS_CPU_ARCH", name);
    EXPECT_TRUE(compiles(x_, 2, 5, 2.0F, 8));
    const ScopedEnv disabled("GEMS_DISABLE_TYPES", "int64");
    EXPECT_TRUE(compiles(x_, 2, 5, 2.0F, 8));
  }
}

void add_all(const tl::Ptr& out, const std::vector<tl::Ptr>& terms,
             const std::optional<tl::Ptr>& scale) {
  tl::Value total = tl::full({}, 0, f32);
  for (const tl::Ptr& term : terms) total += tl::load(term);
  tl::store(out, scale ? total * tl::load(*scale) : total);
}

TEST_F(Specialisation, FollowsTheLengthsOfListsAndWhatIsAbsent) {
  const Tensor three = filled(f32, 1, 3);
  const auto total = [&](int count, const Tensor* scale) {
    tl::Kernel("add_all", add_all).launch({}, x_, std::vector(count, three), scale);
    return x_.at({0}).to_double();
  };
  EXPECT_EQ(total(2, nullptr), 6);
  EXPECT_EQ(total(1, &three), 9);
  EXPECT_EQ(total(0, nullptr), 0);
  EXPECT_EQ(total(40, &three), 360);
}

TEST(KernelLaunch, RefusesWhatItCannotPass) {
  const tl::Kernel kernel("gather", gather);
  const Tensor x = filled(f32, 8);
  EXPECT_THAT([&] { kernel.launch({}, Tensor::placeholder({8}, f32), x, 1, 8, 1, 8); },
              Fails(ErrorCode::invalid_argument, "[gather] f32[8] is a placeholder"));
  const ScopedEnv disabled("GEMS_DISABLE_TYPES", "int64");
  EXPECT_THAT([&] { kernel.launch({}, x, x, 1L << 31, 1, 1, 8); },
              Fails(ErrorCode::invalid_argument, "An index does not fit 32 bits"));
}

TEST(KernelLaunch, AnyNameIsOnlyAName) {
  const Tensor x = filled(f32, 8, 1);
  for (const std::string_view name : {"", "memcpy", "a \"b\" loc(\n\\ \xc3\xa9"}) {
    const CompiledKernel kernel(tl::Kernel(name, gather).ttir(x, x, 1, 8, 2, 8), Device());
    EXPECT_EQ(kernel.name(), name);
    kernel.launch({}, {x, x, 8, 2});
  }
  EXPECT_THAT(values_of(x), Each(8));
}

TEST_F(Specialisation, TheSameKernelFromAnotherLineIsNotCompiledAgain) {
  run([](const tl::Value& x) { tl::store(x, 1); }, x_);
  run([](const tl::Value& x) { tl::store(x, 1); }, x_);
  EXPECT_EQ(compiled(), 1);
  run([](const tl::Value& x) { tl::store(x, 2); }, x_);
  EXPECT_THAT(values_of(x_.slice(0, 0, 1)), ElementsAre(2));
}

TEST(CacheKey, HoldsTheCompilersBuild) {
  EXPECT_EQ(cache_key("op", "cuda:sm_90"),
            digest_of(std::string(compiler_identity()) + "\ncuda:sm_90\nfalse\nop"));
}

TEST(CacheKey, HoldsAllButLocations) {
  const auto key = [](std::string_view text) { return cache_key(text, "cpu:x86-64"); };
  EXPECT_EQ(key("#loc3 = loc(\"a.py\":1:2)\nop loc(callsite(#loc3 at \"b)\"))\n"), key("op\n"));
  EXPECT_NE(key("op 1 loc(unknown)"), key("op 2 loc(unknown)"));
  EXPECT_NE(key("op"), cache_key("op", "cpu:x86-64-v3"));
  // These only look like locations.
  EXPECT_NE(key(R"k(op "\" loc(1)")k"), key(R"k(op "\" loc(2)")k"));
  EXPECT_NE(key("// loc(\nop 1 //)"), key("// loc(\nop 2 //)"));
}

}  // namespace
}  // namespace gems::test
