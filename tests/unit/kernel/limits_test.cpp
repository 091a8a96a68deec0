// Each side of the limits on kernels. docs/limits.md lists them.

#include <fmt/format.h>

#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

std::string times(int count, std::string_view text) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

constexpr std::string_view kStore = "tt.store %p, %seven : !tt.ptr<i32>\n";

/// A kernel of three operations and `body`, which is to store 7.
std::string kernel_with(std::string_view body, std::string_view functions = "") {
  return fmt::format(
      "tt.func @f(%p: !tt.ptr<i32>) {{\n%seven = arith.constant 7 : i32\n"
      "%yes = arith.constant true\n{}tt.return\n}}\n{}",
      body, functions);
}

void expect_runs(const std::string& ttir) {
  EXPECT_EQ(stored_by(CompiledKernel(ttir, Device())), 7);
}

void expect_refused(const std::string& ttir, const std::string& cause) {
  EXPECT_THAT([&] { CompiledKernel(ttir, Device()); }, Fails(ErrorCode::compile_failed, cause));
}

/// A kernel that calls g0, which calls g1 `calls` times, and so on. The last one stores.
std::string chain(int length, int calls) {
  const auto call = [](int callee) {
    return fmt::format("tt.call @g{}(%p, %seven) : (!tt.ptr<i32>, i32) -> ()\n", callee);
  };
  std::string functions;
  for (int i = 0; i < length; ++i) {
    functions +=
        fmt::format("tt.func private @g{}(%p: !tt.ptr<i32>, %seven: i32) {{\n{}tt.return\n}}\n", i,
                    i + 1 < length ? times(calls, call(i + 1)) : std::string(kStore));
  }
  return kernel_with(call(0), functions);
}

TEST(Limit, OfATile) {
  const auto holding = [](std::string_view shape) {
    return kernel_with(
        fmt::format("%tile = tt.splat %seven : i32 -> tensor<{}i32>\n{}", shape, kStore));
  };
  expect_runs(holding("1024x1024x"));
  expect_refused(holding("1024x2048x"), "at most 1048576 elements. Lower the block size");
  expect_runs(holding(times(32, "1x")));
  expect_refused(holding(times(33, "1x")), "a tile's rank is 1 to 32");
  EXPECT_EQ(result_of([] { return tl::max(tl::arange(1 << 20)); }), Numbers{(1 << 20) - 1});
  EXPECT_THAT([] { result_of([] { return tl::arange(1 << 21); }); }, Invalid("at most 1048576"));
}

TEST(Limit, OfAGrid) {
  const CompiledKernel kernel(kernel_with(kStore), Device());
  const Tensor out = filled(i32, 1);
  EXPECT_NO_THROW(kernel.launch({INT32_MAX, INT32_MAX, 0}, {out}));
  EXPECT_THAT([&] { kernel.launch({1L << 31, 1, 0}, {out}); }, Invalid("from 0 to 2^31 - 1"));
}

TEST(Limit, OfTheText) {
  // The assertion spares the search for locations, which is slow under sanitizers.
  std::string text = kernel_with(kStore, "// tt.assert");
  text.resize(64 << 20, ' ');
  expect_runs(text);
  expect_refused(text + ' ', "its text has 67108865 bytes, and the limit is 64.0 MiB");
}

TEST(Limit, OfBrackets) {
  const auto nesting = [](int depth) {
    return kernel_with(fmt::format("tt.store %p, %seven {{a = {}{}}} : !tt.ptr<i32>\n",
                                   times(depth - 2, "["), times(depth - 2, "]")));
  };
  expect_runs(nesting(1024));
  expect_refused(nesting(1025), "TTIR:4:1: brackets nest more than 1024 deep");
  expect_refused(times(1 << 20, "module {"), "brackets nest more than 1024 deep");
}

TEST(Limit, OfNesting) {
  const auto branches = [](int depth) {
    return kernel_with(times(depth, "scf.if %yes {\n").append(kStore) + times(depth, "}\n"));
  };
  expect_runs(branches(256));
  expect_refused(
      branches(257),
      "'scf.if' op is nested too deeply: loops, branches and calls nest at most 256 deep");
  expect_runs(chain(256, 1));
  expect_refused(chain(257, 1), "'tt.call' op is recursive or nested too deeply");
}

TEST(Limit, OfOperations) {
  // A call of `thousand` comes to 1000, with its own calls and all the returns.
  const std::string functions =
      "tt.func private @two() { tt.return }\ntt.func private @thousand() {\n" +
      times(499, "tt.call @two() : () -> ()\n") + "tt.return }";
  const auto of_size = [&](int operations) {
    return kernel_with(
        times(999, "tt.call @thousand() : () -> ()\n") + times(operations - 999'003, kStore),
        functions);
  };
  expect_runs(of_size(1'000'000));
  expect_refused(of_size(1'000'001), "more than 1000000 operations, with its calls inlined");
  expect_refused(chain(100, 2), "more than 1000000 operations");
}

TEST(Ttir, IsNeverTakenAsBytecode) { expect_refused("ML\xefR\x01", "it is MLIR's bytecode"); }

}  // namespace
}  // namespace gems::test
