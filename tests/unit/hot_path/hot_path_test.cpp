// A program of its own, since it replaces the allocator's and the mutex's entry points. It uses
// libgems as a host does: through the public headers and the shared library.

#include <dlfcn.h>
#include <gems/gems.h>
#include <gtest/gtest.h>
#include <pthread.h>

#include <array>
#include <mutex>

namespace {

thread_local int allocations = 0;
thread_local int locks = 0;

template <class Function>
Function* next_definition(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
#pragma GCC visibility push(default)
extern "C" void* malloc(std::size_t size) noexcept {
  ++allocations;
  static auto* const next = next_definition<void*(std::size_t)>("malloc");
  return next(size);
}

extern "C" int posix_memalign(void** memory, std::size_t alignment, std::size_t size) noexcept {
  ++allocations;
  return next_definition<int(void**, std::size_t, std::size_t)>("posix_memalign")(memory, alignment,
                                                                                  size);
}

extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  ++locks;
  return next_definition<int(pthread_mutex_t*)>("pthread_mutex_lock")(mutex);
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace gems::test {
namespace {

class HotPath : public testing::Test {
 protected:
  // NOLINTNEXTLINE(readability-identifier-naming): GoogleTest's name.
  static void SetUpTestSuite() { setenv("GEMS_CACHE_MAX_MB", "0", 1); }

  /// The first call shows that the counting works.
  static void expect_free_after_first(const std::function<void()>& body) {
    allocations = locks = 0;
    body();
    EXPECT_GT(allocations, 0);
    EXPECT_GT(locks, 0);
    const std::uint64_t before = stats().calls(Route::generic);
    allocations = locks = 0;
    body();
    const std::pair counted(allocations, locks);
    EXPECT_EQ(counted, std::pair(0, 0));
    EXPECT_EQ(stats().calls(Route::generic), before + 1);
  }
};

TEST_F(HotPath, AddTakesNoHeapMemoryAndNoLock) {
  std::array<float, 3> values{2, 3, 0};
  const Tensor all = Tensor::wrap(values.data(), DType::f32, {3});
  const Tensor a = all.slice(0, 0, 1);
  const Tensor b = all.slice(0, 1, 2);
  const Tensor sum = all.slice(0, 2, 3);
  expect_free_after_first([&] { add_out(sum, a, b); });
  EXPECT_EQ(values[2], 5);

  // Another alpha makes another call, which is checked and routed in full.
  allocations = locks = 0;
  add_out(sum, a, b, 2);
  const std::pair counted(allocations, locks);
  EXPECT_EQ(counted, std::pair(0, 0));
  EXPECT_EQ(values[2], 8);
}

TEST_F(HotPath, NorDoTheOtherFamilies) {
  std::array<float, 4> values{1, 2, 3, 4};
  const Tensor x = Tensor::wrap(values.data(), DType::f32, {2, 2});
  const Tensor y = Tensor::empty({2, 2}, DType::f32, Device());
  const Tensor column = Tensor::empty({2}, DType::f32, Device());
  expect_free_after_first([&] { softmax_out(y, x); });
  expect_free_after_first([&] { layer_norm_out(y, x, {2}); });
  expect_free_after_first([&] { sum_out(column, x, {1}); });
  expect_free_after_first([&] { matmul_out(y, x, x); });
}

void twice(const tl::Ptr& x, const tl::Ptr& y) { tl::store(y, tl::load(x) * 2); }

TEST_F(HotPath, NorDoesAPreparedLaunchFromTheFirstOn) {
  configure({.threads = 1});
  const auto ones = [](std::int64_t count) { return full({count}, 1.0); };
  const Tensor x = ones(1 << 20);
  const Tensor other = ones(1 << 20);
  const Tensor y = ones(1);
  const tl::Kernel kernel("twice", twice);
  std::array all{kernel.prepare({1}, x, y),
                 CompiledKernel(kernel.ttir(x, y), Device()).prepare({1}, {x, y}),
                 prepare_call("sum", {x, 0, true, arg("out", y)})};
  sum_out(y, x, {0}, true);  // This thread now has its counters, and memory for tiles.
  for (PreparedLaunch& launch : all) {
    y.set({0}, 0);
    allocations = locks = 0;
    launch.launch();
    launch.launch({other.data(), y.data()});
    const std::pair counted(allocations, locks);
    EXPECT_EQ(counted, std::pair(0, 0));
    EXPECT_EQ(y.at({0}).to_int(), &launch == &all.back() ? 1 << 20 : 2);
  }
  configure({.threads = 0});
}

TEST_F(HotPath, NorDoesLookingUpWhatHasBeenTuned) {
  const Tensor x = full({100}, 1.0);
  tune("sub", {x, 1}, {.time_limit = 0});
  sub_out(x, x, 1);
  allocations = locks = 0;
  sub_out(x, x, 2);
  const std::pair counted(allocations, locks);
  EXPECT_EQ(counted, std::pair(0, 0));
  EXPECT_EQ(x.at({0}).to_int(), -2);
}

TEST_F(HotPath, NorDoesAnAssertionThatHolds) {
  const CompiledKernel kernel(
      R"(tt.func public @k(%holds: i1) { tt.assert %holds, "it holds" : i1 tt.return })", Device());
  const std::vector<Argument> arguments{true};
  kernel.launch({1}, arguments);
  allocations = locks = 0;
  kernel.launch({1}, arguments);
  const std::pair counted(allocations, locks);
  EXPECT_EQ(counted, std::pair(0, 0));
}

}  // namespace
}  // namespace gems::test
