// Compiling ahead. A compiler that waits for a file shows what goes on meanwhile.

#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "runtime/core/cpu_count.h"
#include "runtime/kernel/compiler_client.h"
#include "tests/unit/ahead/fixture.h"

namespace gems::test {
namespace {

namespace fs = std::filesystem;

/// Each call gives a kernel that no cache has.
std::string new_ttir() {
  static int count = 0;
  const auto put = [](const tl::Ptr& x, tl::Const<int> number) { tl::store(x, number); };
  return tl::Kernel("put", +put).ttir(Tensor::placeholder({1}, i32), ++count);
}

std::uint64_t compiled(const std::function<void()>& body) {
  return counted(&Stats::kernels_compiled, body);
}

/// Compilers that start, and then wait until it is opened.
class Gate {
 public:
  Gate() = default;
  Gate(const Gate&) = delete;
  ~Gate() {
    open();
    finish_compiling();
    stop_compilers();
  }

  void open() const { folder_.write("open", ""); }
  /// Whether so many come to wait at it within a minute.
  bool gathers(int count) const {
    for (int turn = 0; turn < 6000; ++turn) {
      // The folder also holds the script.
      if (std::distance(fs::directory_iterator(folder_.path()), {}) > count) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return false;
  }

 private:
  TempDir folder_;
  ScopedEnv compiler_{
      "GEMS_COMPILER",
      folder_.script("compiler", fmt::format(R"(cd '{}'; touch $$
                        until [ -e open ]; do sleep 0.01; done; exec '{}' "$@")",
                                             folder_.path().string(), compiler_path().string()))};
};

TEST(CompileAhead, ReturnsAtOnceAndUsesEveryCpu) {
  const Gate gate;
  const int workers = std::min(usable_cpus(), 8);
  std::vector<std::string> texts(workers + 2);
  std::ranges::generate(texts, new_ttir);
  const auto order = [&] {
    for (const std::string& ttir : texts) compile_kernel_ahead(ttir, Device());
    EXPECT_TRUE(gate.gathers(workers));
  };
  const std::uint64_t before = stats().kernels_compiled;
  EXPECT_EQ(compiled(order), 0);
  gate.open();
  finish_compiling();
  EXPECT_EQ(stats().kernels_compiled - before, texts.size());
  const auto load = [&] {
    for (const std::string& ttir : texts) CompiledKernel(ttir, Device()).name();
  };
  EXPECT_EQ(counted(&Stats::memory_cache_hits, load), texts.size());
}

TEST(CompileAhead, SharesItsWorkWithACallThatComesMeanwhile) {
  const Clone times;
  const Gate gate;
  const auto both = [&] {
    compile_ahead(times.name, {Tensor::placeholder({6}, f32), 2});
    EXPECT_TRUE(gate.gathers(1));
    std::jthread caller([&] { EXPECT_THAT(values_of(times(filled(f32, {6}, 2), 3)), Each(6)); });
    gate.open();
  };
  EXPECT_EQ(compiled(both), 1);
}

TEST(CompileAhead, LeavesNothingForTheCallToCompile) {
  const Tensor x = filled(f16, {1 << 20}, 0);
  const auto ahead = [&] {
    compile_ahead("prod", {Tensor::placeholder(x.shape(), f16)});
    compile_ahead("prod", {x.slice(0, 1, 100)});
    compile_ahead("prod", {Tensor::placeholder({0}, f16)});
    finish_compiling();
  };
  EXPECT_EQ(route_of([&] { EXPECT_GT(compiled(ahead), 2); }), "");
  EXPECT_EQ(compiled([&] { call("prod", x), call("prod", x.slice(0, 1, 100)); }), 0);
}

TEST(CompileAhead, KeepsTheOptionsThatItWasAskedUnder) {
  const std::string ttir = new_ttir();
  const Gate gate;
  for (int i = 0; i < 8; ++i) compile_kernel_ahead(new_ttir(), Device());
  compile_kernel_ahead(ttir, Device());
  {
    const ScopedOptions checked({.check_bounds = true});
    gate.open();
    finish_compiling();
  }
  EXPECT_EQ(compiled([&] { CompiledKernel(ttir, Device()).name(); }), 0);
}

TEST(CompileAhead, ReportsABadCallAtOnceAndABadKernelAtTheWait) {
  EXPECT_THAT([] { compile_ahead("softmax", {Tensor::placeholder({2}, f32), 3}); },
              Invalid("has no dimension 3"));
  const std::string good = new_ttir();
  compile_kernel_ahead("tt.func public @broken(", Device());
  compile_kernel_ahead(good, Device());
  EXPECT_THAT(finish_compiling, Fails(ErrorCode::compile_failed, "The kernel is refused"));
  EXPECT_NO_THROW(finish_compiling());
  EXPECT_EQ(compiled([&] { CompiledKernel(good, Device()).name(); }), 0);
}

TEST(CompileAhead, AForkedChildDoesNotWaitForItsParent) {
  const std::string ttir = new_ttir();
  const std::string real = compiler_path();
  const Gate gate;
  compile_kernel_ahead(ttir, Device());
  ASSERT_TRUE(gate.gathers(1));
  EXPECT_TRUE(succeeds_in_child([&] {
    finish_compiling();
    const ScopedEnv ungated("GEMS_COMPILER", real);
    compile_kernel_ahead(ttir, Device());
    finish_compiling();
    return compiled([&] { CompiledKernel(ttir, Device()).name(); }) == 0;
  }));
}

}  // namespace
}  // namespace gems::test
