// Launching and compiling TTIR text, and what is refused.

#include <fmt/format.h>

#include "runtime/core/file.h"
#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::StartsWith;

class Launch : public testing::Test {
 protected:
  auto launching(const Grid& grid, const std::vector<Argument>& arguments) {
    return [this, grid, arguments] { add_.launch(grid, arguments); };
  }

  CompiledKernel add_{read_file("tests/ttir/add.ttir"), Device()};
  Tensor x_ = filled(f32, 8, 1);
};

TEST_F(Launch, NeedsOneArgumentForEachParameter) {
  EXPECT_THAT(launching({}, {x_, x_, x_}),
              Fails(ErrorCode::usage, "[add] The kernel takes 4 arguments, not 3."));
}

TEST_F(Launch, ChecksEachArgument) {
  const auto refused = [](const char* why) { return Fails(ErrorCode::invalid_argument, why); };
  const Tensor doubles = filled(f64, 8);
  const Tensor placeholder = Tensor::placeholder({8}, f32);
  const Tensor unaligned = x_.slice(0, 1, 8);
  EXPECT_THAT(launching({}, {x_, doubles, x_, 8}),
              refused("Argument 2 must be a tensor of f32, not f64[8]"));
  EXPECT_THAT(launching({}, {1, x_, x_, 8}), refused("Argument 1 must be a tensor of f32"));
  EXPECT_THAT(launching({}, {x_, x_, x_, x_}), refused("Argument 4 must be a number of type i32"));
  EXPECT_THAT(launching({}, {x_, x_, x_, 1.5}), refused("must be a number of type i32"));
  EXPECT_THAT(launching({}, {x_, x_, x_, 1L << 31}), refused("2147483648, which does not fit i32"));
  EXPECT_THAT(launching({}, {x_, x_, placeholder, 8}), refused("Argument 3 is a placeholder"));
  EXPECT_THAT(launching({}, {unaligned, x_, x_, 7}),
              refused("Argument 1 has tt.divisibility = 16, but its address is no multiple"));
}

TEST_F(Launch, ChecksTheGrid) {
  for (const Grid grid : {Grid{-1}, Grid{1, 1L << 31}, Grid{0, 0, -1}, Grid{INT64_MAX, INT64_MAX},
                          Grid{INT32_MAX, INT32_MAX, INT32_MAX}}) {
    EXPECT_THAT(launching(grid, {x_, x_, x_, 8}),
                Fails(ErrorCode::invalid_argument, "The grid is"));
  }
}

TEST_F(Launch, AnEmptyGridRunsNothing) {
  add_.launch({3, 0}, {x_, x_, x_, 8});
  EXPECT_THAT(values_of(x_), Each(1));
}

TEST(Ttir, ChecksTheDivisibilityOfIntegers) {
  const CompiledKernel kernel("tt.func @f(%n: i32 {tt.divisibility = 16 : i32}) { tt.return }",
                              Device());
  kernel.launch({}, {-32});
  EXPECT_THAT([&] { kernel.launch({}, {24}); },
              Fails(ErrorCode::invalid_argument, "tt.divisibility = 16, but 24 is no multiple"));
}

TEST(Ttir, PassesNumbersOfEveryType) {
  const std::vector<std::pair<DType, double>> cases{{boolean, 1},   {i8, -100},     {i16, -3000},
                                                    {i32, -7e8},    {i64, -0x1p60}, {f16, -1.5},
                                                    {bf16, 0x1p99}, {f32, 0.375},   {f64, 0.1}};
  for (const auto& [type, value] : cases) {
    const CompiledKernel kernel(fmt::format(R"(tt.func @f(%x: {0}, %out: !tt.ptr<{0}>) {{
      tt.store %out, %x : !tt.ptr<{0}>
      tt.return }})",
                                            type == boolean ? "i1" : to_string(type)),
                                Device());
    const Tensor out = filled(type, 1);
    kernel.launch({}, {is_floating(type) ? Scalar(value) : Scalar(Scalar(value).to_int()), out});
    EXPECT_THAT(values_of(out), ElementsAre(value));
  }
}

TEST(Ttir, RunsEachProgramOfTheGridOnce) {
  const Tensor visits = filled(i32, 37 * 11 * 29);
  kernel_of(
      [](const tl::Value& counts) {
        const auto plane = tl::program_id(2) * tl::num_programs(1) + tl::program_id(1);
        tl::atomic_add(counts + plane * tl::num_programs(0) + tl::program_id(0),
                       tl::num_programs(2));
      },
      visits)
      .launch({37, 11, 29}, {visits});
  EXPECT_THAT(values_of(visits), Each(29));
}

/// Compiles a kernel whose second line is `line`.
auto compiling(const std::string& line) {
  return [line] {
    const CompiledKernel kernel(
        fmt::format("tt.func @f(%p: !tt.ptr<f32>, %x: f32, %n: i32) {{\n{}\ntt.return\n}}", line),
        Device());
  };
}

TEST(Ttir, RefusesWithTheLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"%0 = arith.addf %x : f32", "expected ','"},
      {"%0 = arith.addf %x, %y : f32", "undeclared SSA value"},
      {"%0 = tt.histogram %n : i32", "tt.histogram"},
      {"%0 = tt.make_range {start = 0 : i32, end = 24 : i32} : tensor<24xi32>", "powers of two"},
      {"%0 = tt.splat %x : f32 -> tensor<2048x1024xf32>", "Lower the block size"},
      {"%0 = arith.index_cast %n : i32 to index", "unsupported type"},
      {"%0 = llvm.add %n, %n : i32", "is not supported in a kernel"},
      {"%0 = arith.truncf %x toward_zero : f32 to f16", "can only round to nearest even"},
      {"%0 = math.ipowi %n, %n : i32", "is not supported in a kernel"},
      {"%0, %1 = math.sincos %x : f32", "is not supported in a kernel"},
      {"%0 = math.fpowi %x, %n : f32, i32", "is not supported in a kernel"},
  };
  for (const auto& [line, why] : cases) {
    EXPECT_THAT(compiling(line), Fails(ErrorCode::compile_failed, "TTIR:2:")) << line;
    EXPECT_THAT(compiling(line), Fails(ErrorCode::compile_failed, why)) << line;
  }
}

TEST(Ttir, HoldsNoValueThatDependsOnItself) {
  const std::string same = "tt.func private @same(%x: i32) -> i32 { tt.return %x : i32 }\n";
  const std::string knot = "%x = tt.call @same(%x) : (i32) -> i32\n";
  const CompiledKernel kernel(same + R"(tt.func @f(%p: !tt.ptr<i32>) {
      %seven = arith.constant 7 : i32
      tt.store %p, %seven : !tt.ptr<i32>
      tt.return
    ^unreachable:
    )" + knot + "cf.br ^unreachable }",
                              Device());
  EXPECT_EQ(stored_by(kernel), 7);
  EXPECT_THAT(
      [&] {
        CompiledKernel("tt.func @f() { builtin.module {" + same + knot + "} tt.return }", Device());
      },
      Fails(ErrorCode::compile_failed, "'builtin.module' op is not supported in a kernel"));
}

TEST(Ttir, PrefersTheSourceLocationOfAnOperation) {
  EXPECT_THAT(compiling(R"(%0 = llvm.add %n, %n : i32 loc("model.py":12:3))"),
              Fails(ErrorCode::compile_failed, "model.py:12:3"));
}

TEST(Ttir, RefusesWhatIsNoKernel) {
  for (const std::string_view text : {"", "module {}", "hello", "tt.func @f(", "ML\xefR\x01"}) {
    EXPECT_THAT([&] { CompiledKernel(text, Device()); },
                Fails(ErrorCode::compile_failed, "The kernel is refused"));
  }
}

TEST(Compile, GivesASharedObjectForEachTarget) {
  const std::string softmax = read_file("tests/ttir/softmax.ttir");
  std::set<std::string> binaries;
  for (const auto* target : {"cpu:x86-64", "cpu:x86-64-v2", "cpu:x86-64-v3", "cpu:x86-64-v4"}) {
    binaries.insert(compile(softmax, target));
  }
  EXPECT_EQ(binaries.size(), 4);
  EXPECT_THAT(binaries, Each(StartsWith("\177ELF")));
  EXPECT_EQ(compile(softmax, "cpu"), compile(softmax, "cpu:" + Device().arch()));
}

TEST(Compile, RefusesAnUnknownTarget) {
  EXPECT_THAT([] { compile(ttir_storing(1), "cpu:z80"); }, Fails(ErrorCode::usage, "x86-64-v3"));
}

TEST(Compile, CodeDoesNotGrowWithTheTile) {
  const auto code_size = [](std::int64_t side) {
    const auto kernel = [&](const tl::Value& x, const tl::Value& n) {
      const auto at = x + offsets({side, side});
      const auto tile = tl::load(at, tl::arange(side) < n);
      const auto product = tl::dot(tl::exp(tile), tl::trans(tile), tile);
      tl::store(at, product / tl::sum(product, 0) - tl::expand_dims(tl::max(product, 1), 1));
    };
    return compile(ttir_of(kernel, filled(f32, 1), 0), "cpu:x86-64-v3").size();
  };
  EXPECT_LT(code_size(1024), code_size(128) * 5 / 4);
}

}  // namespace
}  // namespace gems::test
