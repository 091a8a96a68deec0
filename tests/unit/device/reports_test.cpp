// Prints, assertions and bounds checks: on the CPU, and on devices with memory and streams of their
// own.

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "tests/unit/device/fixture.h"

namespace gems::test {
namespace {

using testing::EndsWith;
using testing::StartsWith;

/// The kernel `k`, whose body starts on line 5 and may use `%pid` and the four `%lanes`.
std::string kernel(std::string_view parameters, std::string_view body) {
  return fmt::format(R"(!ints = tensor<4xi32> !ptrs = tensor<4x!tt.ptr<i32>> !mask = tensor<4xi1>
    tt.func public @k({}) {{
      %pid = tt.get_program_id x : i32 %zero = arith.constant 0 : i32 %one = arith.constant 1 : i32
      %lanes = tt.make_range {{start = 0 : i32, end = 4 : i32}} : !ints {}
      tt.return
    }})",
                     parameters, body);
}

/// Defines `%NAME_at`: the four elements of `%NAME` from `start` on.
std::string four_of(std::string_view name, std::string_view start = "%zero") {
  return fmt::format(
      " %{0}_first = tt.addptr %{0}, {1} : !tt.ptr<i32>, i32"
      " %{0}_all = tt.splat %{0}_first : !tt.ptr<i32> -> !ptrs"
      " %{0}_at = tt.addptr %{0}_all, %lanes : !ptrs, !ints",
      name, start);
}

auto Faults(const std::string& text) { return Fails(ErrorCode::kernel_fault, text); }

class Reports : public World {
 protected:
  Reports() {
    set_print_sink([this](std::string_view lines) { printed += lines; });
  }
  ~Reports() override { set_print_sink(nullptr); }

  std::string printed;
};

class ReportsOn : public Reports, public testing::WithParamInterface<const char*> {
 protected:
  Tensor ints(const std::vector<Scalar>& values) const {
    return tensor_of(i32, {std::ssize(values)}, values).to(device);
  }
  /// What a launch throws.
  std::string run(const std::string& ttir, const Grid& grid,
                  const std::vector<Argument>& arguments) const {
    return error_of([&] { CompiledKernel(ttir, device).launch(grid, arguments); });
  }

  const Device device = Device::open(GetParam());
};
INSTANTIATE_TEST_SUITE_P(, ReportsOn, testing::Values("cpu", "lazy"),
                         [](const auto& info) { return info.param; });

// Assertions.

/// Each program copies four elements, which must not be negative.
std::string copy_naturals(std::string_view location = "") {
  return kernel("%x: !tt.ptr<i32>, %y: !tt.ptr<i32>",
                "%four = arith.constant 4 : i32 %start = arith.muli %pid, %four : i32" +
                    four_of("x", "%start") + four_of("y", "%start") +
                    fmt::format(R"(
    %values = tt.load %x_at : !ptrs
    %zeros = arith.constant dense<0> : !ints
    %fine = arith.cmpi sge, %values, %zeros : !ints
    tt.assert %fine, "x >= 0" : !mask {}
    tt.store %y_at, %values : !ptrs)",
                                location));
}

TEST_P(ReportsOn, AFailedAssertionStopsItsProgramAndNothingElse) {
  const Tensor y = ints(std::vector<Scalar>(12, 9));
  EXPECT_EQ(run(copy_naturals(), {3}, {ints({0, 1, 2, 3, 4, 5, -6, -7, 8, 7, 6, 5}), y}),
            "kernel_fault: [k] An assertion failed at TTIR:8 in program (1, 0, 0), lane (2): "
            "x >= 0.");
  EXPECT_THAT(values_of(y), ElementsAre(0, 1, 2, 3, 9, 9, 9, 9, 8, 7, 6, 5));
  EXPECT_EQ(run(copy_naturals(), {3}, {ints(std::vector<Scalar>(12, 1)), y}), "no error");
  EXPECT_THAT(values_of(y), Each(1));
}

TEST_F(Reports, AnAssertionHasItsOwnLinesThoughTheCodeIsTheSame) {
  const Tensor x = filled(i32, {4}, -1);
  const auto at = [&](std::string_view location) {
    return [=] { CompiledKernel(copy_naturals(location), Device()).launch({1}, {x, x}); };
  };
  EXPECT_THAT(at(R"(loc("a.py":3:1))"), Faults("failed at a.py:3 in program"));
  EXPECT_THAT(at(R"(loc(callsite("fine"("lib.py":7:1) at callsite("b.py":5:1 at "a.py":4:1))))"),
              Faults("failed at lib.py:7 (called from a.py:4) in program"));
  EXPECT_THAT(at("loc(unknown)"), Faults("failed at TTIR:2 in program"));  // The function's line.
}

TEST_F(Reports, TheFirstProgramAndLaneAreNamedWhateverTheThreads) {
  const ScopedOptions threads({.threads = 4});
  const CompiledKernel rows(kernel("", R"(
    %y = tt.get_program_id y : i32
    %product = arith.muli %pid, %y : i32
    %products = tt.splat %product : i32 -> !ints
    %scaled = arith.muli %products, %lanes : !ints
    %limit = arith.constant dense<8000> : !ints
    %fine = arith.cmpi slt, %scaled, %limit : !ints
    %column = tt.expand_dims %fine {axis = 1 : i32} : !mask -> tensor<4x1xi1>
    %all = tt.broadcast %column : tensor<4x1xi1> -> tensor<4x8xi1>
    tt.assert %all, "" : tensor<4x8xi1>)"),
                            cpu);
  EXPECT_THAT([&] { rows.launch({3000, 50}, {}); }, Faults("program (2667, 1, 0), lane (3, 0)."));
}

TEST_P(ReportsOn, NoProgramWaitsForTheLockOfOneThatHasHalted) {
  const std::string ttir = kernel("%lock: !tt.ptr<i32>", R"(
    scf.while : () -> () {
      %held = tt.atomic_cas acq_rel, gpu, %lock, %zero, %one : (!tt.ptr<i32>, i32, i32) -> i32
      %waits = arith.cmpi ne, %held, %zero : i32
      scf.condition(%waits)
    } do {
      scf.yield
    }
    %fine = arith.cmpi ne, %pid, %one : i32
    tt.assert %fine, "locked" : i1
    tt.store %lock, %zero : !tt.ptr<i32>)");
  EXPECT_THAT(run(ttir, {1000}, {ints({0})}), EndsWith("in program (1, 0, 0): locked."));
}

TEST_F(Reports, ACombinerAssertsOnlyOnWhatItReallyCombines) {
  // The same assertion, once as it is and once in a branch in a loop.
  const std::string plain = R"(tt.assert %fine, "positive" : i1 loc("sum.py":2:1))";
  const std::string nested =
      "scf.for %i = %zero to %one step %one : i32 { %yes = arith.cmpi eq, %i, %zero : i32 "
      "scf.if %yes { " +
      plain + " } }";
  for (const bool scans : {false, true}) {
    for (const std::string& assertion : {plain, nested}) {
      const std::string body = fmt::format(
          R"(
        %values = tt.load %x_at : !ptrs
        %sum = "tt.{0}"(%values) <{{axis = 0 : i32 {1}}}> ({{
        ^bb0(%a: i32, %b: i32):
          %least = arith.minsi %a, %b : i32
          %fine = arith.cmpi sgt, %least, %zero : i32
          {2}
          %c = arith.addi %a, %b : i32
          tt.{0}.return %c : i32
        }}) : (!ints) -> {3})",
          scans ? "scan" : "reduce", scans ? ", reverse = false" : "", assertion,
          scans ? "!ints tt.store %x_at, %sum : !ptrs" : "i32 tt.store %x, %sum : !tt.ptr<i32>");
      const CompiledKernel sum(kernel("%x: !tt.ptr<i32>", four_of("x") + body), cpu);
      const Tensor x = tensor_of(i32, {4}, {1, 2, 3, 4});
      sum.launch({1}, {x});
      EXPECT_EQ(values_of(x)[scans ? 3 : 0], 10);
      x.set({2}, 0);
      EXPECT_THAT([&] { sum.launch({1}, {x}); }, Faults("An assertion failed at sum.py:2"));
    }
  }
}

TEST_F(Reports, AMappedFunctionPrintsAssertsAndIsChecked) {
  const ScopedOptions checks({.check_bounds = true});
  const CompiledKernel look_up(kernel("%table: !tt.ptr<i32>, %x: !tt.ptr<i32>", four_of("x") + R"(
    %keys = tt.load %x_at : !ptrs
    %values = "tt.map_elementwise"(%keys) <{pack = 1 : i32}> ({
    ^bb0(%key: i32):
      %fine = arith.cmpi sge, %key, %zero : i32
      tt.assert %fine, "key >= 0" : i1
      tt.print "key" {hex = false, isSigned = array<i32: 1>} : %key : i32
      %entry = tt.addptr %table, %key : !tt.ptr<i32>, i32
      %value = tt.load %entry : !tt.ptr<i32>
      tt.map_elementwise.return %value : i32
    }) : (!ints) -> !ints
    tt.store %x_at, %values : !ptrs)"),
                               cpu);
  const Tensor table = tensor_of(i32, {2}, {-7, 1000});
  const Tensor x = tensor_of(i32, {4}, {0, 1, 1, 0});
  const auto launch = [&] { look_up.launch({1}, {table, x}); };
  launch();
  EXPECT_THAT(values_of(x), ElementsAre(-7, 1000, 1000, -7));
  EXPECT_EQ(std::ranges::count(printed, '\n'), 4);
  EXPECT_THAT(launch, Faults("key >= 0"));
  x.set({0}, 0);
  EXPECT_THAT(launch, Faults("A load is out of bounds at TTIR:12 "));
}

TEST_F(Reports, AFaultOnAStreamOfThreadsComesWhenItIsWaitedFor) {
  const ScopedOptions checks({.check_bounds = true});
  const CompiledKernel copy(copy_naturals(), cpu);
  const Stream stream(cpu);
  const StreamScope scope(stream);
  const Tensor y = Tensor::empty({4}, i32, cpu);
  copy.launch({2}, {filled(i32, {8}, 1), y.slice(0, 0, 0)});
  EXPECT_THAT([&] { stream.synchronize(); }, Faults("A store is out of bounds"));
  copy.launch({1}, {filled(i32, {4}, -1), y});
  EXPECT_THAT([&] { stream.synchronize(); }, Faults("x >= 0"));
  copy.launch({1}, {filled(i32, {4}, 1), y});
  EXPECT_THAT(values_of(y), Each(1));
}

// Prints.

TEST_P(ReportsOn, PrintsComeInTheOrderOfTheProgramsAndBeforeAFault) {
  const std::string ttir = kernel("", R"(
    tt.print "start" {hex = false, isSigned = array<i32>}
    %two = tt.make_range {start = 5 : i32, end = 7 : i32} : tensor<2xi32>
    tt.print " x: " {hex = false, isSigned = array<i32: 1>} : %two : tensor<2xi32>
    %fine = arith.cmpi eq, %pid, %zero : i32
    tt.assert %fine, "first" : i1
    tt.print "end" {hex = false, isSigned = array<i32: 1, 1>} : %pid, %one : i32, i32)");
  EXPECT_THAT(run(ttir, {2}, {}), StartsWith("kernel_fault"));
  EXPECT_EQ(printed,
            "pid (0, 0, 0) start\n"
            "pid (0, 0, 0) idx (0) x: 5\n"
            "pid (0, 0, 0) idx (1) x: 6\n"
            "pid (0, 0, 0) idx () end: (operand 0) 0\n"
            "pid (0, 0, 0) idx () end: (operand 1) 1\n"
            "pid (1, 0, 0) start\n"
            "pid (1, 0, 0) idx (0) x: 5\n"
            "pid (1, 0, 0) idx (1) x: 6\n");
}

TEST_F(Reports, PrintsOfManyThreadsAreSorted) {
  const ScopedOptions threads({.threads = 4});
  CompiledKernel(kernel("", R"(tt.print "" {hex = false, isSigned = array<i32>})"), cpu)
      .launch({100, 20, 10}, {});
  std::string expected;
  for (int i = 0; i < 20'000; ++i) {
    expected += fmt::format("pid ({}, {}, {})\n", i % 100, i / 100 % 20, i / 2000);
  }
  EXPECT_TRUE(printed == expected);
}

TEST_F(Reports, EveryTypeIsPrinted) {
  struct Case {
    const char *type, *value, *as_signed, *as_unsigned, *as_hex;
  };
  const std::vector<Case> cases{
      {"i1", "true", "1", "1", "0x1"},
      {"i8", "-2", "-2", "254", "0xfe"},
      {"i16", "-2", "-2", "65534", "0xfffe"},
      {"i32", "-2", "-2", "4294967294", "0xfffffffe"},
      {"i64", "-2", "-2", "18446744073709551614", "0xfffffffffffffffe"},
      {"f8E4M3FN", "-1.5", "-1.500000", "-1.500000", "0xbc"},
      {"f8E5M2", "0.25", "0.250000", "0.250000", "0x34"},
      {"f16", "0x7c00", "inf", "inf", "0x7c00"},
      {"bf16", "3.0", "3.000000", "3.000000", "0x4040"},
      {"f32", "0x7fc00000", "nan", "nan", "0x7fc00000"},
      {"f64", "16777217.0", "16777217.000000", "16777217.000000", "0x4170000010000000"}};
  std::string body = R"(tt.print "p" {hex = false, isSigned = array<i32: 0>} : %p : !tt.ptr<f32>)";
  const Tensor p = four(0);
  std::string expected =
      fmt::format("pid (0, 0, 0) idx () p: 0x{:016x}\n", std::bit_cast<std::uintptr_t>(p.data()));
  for (const auto& [type, value, as_signed, as_unsigned, as_hex] : cases) {
    body += fmt::format(R"(
      %{0} = arith.constant dense<{1}> : tensor<1x{0}>
      tt.print "" {{hex = false, isSigned = array<i32: 1, 0>}} : %{0}, %{0}
          : tensor<1x{0}>, tensor<1x{0}>
      tt.print "" {{hex = true, isSigned = array<i32: 1>}} : %{0} : tensor<1x{0}>)",
                        type, value);
    expected += fmt::format("{0}(operand 0) {1}\n{0}(operand 1) {2}\n{0}{3}\n",
                            "pid (0, 0, 0) idx (0): ", as_signed, as_unsigned, as_hex);
  }
  CompiledKernel(kernel("%p: !tt.ptr<f32>", body), cpu).launch({1}, {p});
  EXPECT_EQ(printed, expected);
}

TEST_F(Reports, APrintedTileHasAlignedIndices) {
  const std::string ttir = kernel("", R"(
    %all = tt.make_range {start = 0 : i32, end = 32 : i32} : tensor<32xi32>
    %rows = tt.reshape %all : tensor<32xi32> -> tensor<16x2xi32>
    %turned = tt.trans %rows {order = array<i32: 1, 0>} : tensor<16x2xi32> -> tensor<2x16xi32>
    tt.print " t: " {hex = false, isSigned = array<i32: 1>} : %turned : tensor<2x16xi32>)");
  CompiledKernel(ttir, cpu).launch({1}, {});
  EXPECT_THAT(printed, HasSubstr("idx (0, 15) t: 30\npid (0, 0, 0) idx (1,  0) t: 1\n"));
}

TEST_F(Reports, SayHowManyPrintsHadNoRoom) {
  const std::string ttir = kernel("", R"(
    %huge = arith.constant dense<0.0> : tensor<1048576xf64>
    tt.print "" {hex = false, isSigned = array<i32: 0>} : %huge : tensor<1048576xf64>
    tt.print "" {hex = false, isSigned = array<i32>})");
  // A print with no operands takes 16 bytes.
  constexpr int kRoom = (8 << 20) / 16;
  CompiledKernel(ttir, cpu).launch({kRoom + 5}, {});
  EXPECT_EQ(std::ranges::count(printed, '\n'), kRoom + 1);
  EXPECT_THAT(printed.substr(printed.rfind('[')),
              StartsWith(fmt::format("[k] The print buffer of 8 MiB was too small for {} of the",
                                     kRoom + 10)));
}

TEST_F(Reports, PrintsGoToTheLogSinkOrStandardOutputWithoutASinkOfTheirOwn) {
  set_print_sink(nullptr);
  const CompiledKernel hello(kernel("", R"(tt.print "hi" {hex = false, isSigned = array<i32>})"),
                             cpu);
  testing::internal::CaptureStdout();
  hello.launch({1}, {});
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "pid (0, 0, 0) hi\n");
  const CapturedLog log;
  hello.launch({2}, {});
  EXPECT_THAT(log.messages(), ElementsAre("pid (0, 0, 0) hi\npid (1, 0, 0) hi"));
}

// Bounds.

/// Does `access` on the first `count` of the four elements of `x` from `start` on.
std::string access_kernel(std::string_view access) {
  return kernel(R"(%start: i32, %x: !tt.ptr<i32> loc("x_ptr"), %count: i32)",
                four_of("x", "%start") + fmt::format(R"(
    %counts = tt.splat %count : i32 -> !ints
    %mask = arith.cmpi slt, %lanes, %counts : !ints
    {} loc("k.py":9:1))",
                                                     access));
}

const std::string masked_store = access_kernel("tt.store %x_at, %counts, %mask : !ptrs");

TEST_P(ReportsOn, EachKindOfAccessIsCheckedBeforeItHappens) {
  const ScopedOptions checks({.check_bounds = true});
  const std::vector<std::pair<const char*, const char*>> accesses{
      {"A load", "%v = tt.load %x_at, %mask : !ptrs"},
      {"A store", "tt.store %x_at, %counts, %mask : !ptrs"},
      {"An atomic access",
       "%v = tt.atomic_rmw add, relaxed, gpu, %x_at, %counts, %mask : (!ptrs, !ints, !mask) -> "
       "!ints"},
      {"An atomic access",
       "%v = tt.atomic_cas relaxed, gpu, %x_at, %lanes, %counts : (!ptrs, !ints, !ints) -> !ints"}};
  for (const auto& [kind, access] : accesses) {
    const Tensor memory = ints({0, 0, 0, 0, 0, 0, 0, 0});
    const Tensor x = memory.slice(0, 1, 6);
    EXPECT_EQ(run(access_kernel(access), {1}, {2, x, 4}),
              fmt::format("kernel_fault: [k] {} is out of bounds at k.py:9 in program (0, 0, 0), "
                          "lane (3). It is at element 5 of the nearest tensor, argument 'x_ptr': "
                          "i32[5] spans elements 0 to 4.",
                          kind));
    EXPECT_THAT(values_of(memory), Each(0));
    EXPECT_EQ(run(access_kernel(access), {1}, {1, x, 4}), "no error");
  }
}

TEST_P(ReportsOn, BoundsFollowMasksShapesAndStrides) {
  const ScopedOptions checks({.check_bounds = true});
  const Tensor memory = ints(std::vector<Scalar>(16, 0));
  const auto store = [&](int start, const Tensor& x, int count) {
    return run(masked_store, {1}, {start, x, count});
  };
  EXPECT_EQ(store(14, memory, 2), "no error");
  EXPECT_EQ(store(1 << 30, memory, 0), "no error");
  EXPECT_THAT(store(-1, memory, 4), HasSubstr("lane (0). It is at element -1 "));
  EXPECT_THAT(store(1 << 30, memory, 1), HasSubstr("It is at element 1073741824 "));

  const Tensor flipped = memory.as_strided({2, 3}, {-4, 1}, 8);
  EXPECT_EQ(store(-4, flipped, 4), "no error");
  EXPECT_THAT(store(0, flipped, 4), EndsWith("i32[2,3] spans elements -4 to 2."));
  EXPECT_THAT(store(0, memory.as_strided({9}, {0}), 2), EndsWith("spans elements 0 to 0."));
  EXPECT_THAT(store(0, memory.slice(0, 3, 3), 1), EndsWith("i32[0] is empty."));
}

TEST_P(ReportsOn, AnAccessMustBeWhollyInsideAnyOneTensor) {
  const ScopedOptions checks({.check_bounds = true});
  const std::string ttir = kernel("%a: !tt.ptr<i8>, %b: !tt.ptr<i8>, %start: i32", R"(
    %byte = tt.addptr %a, %start : !tt.ptr<i8>, i32
    %word = tt.bitcast %byte : !tt.ptr<i8> -> !tt.ptr<i32>
    tt.store %word, %one : !tt.ptr<i32>)");
  const Tensor memory = Tensor::empty({16}, i8, device);
  const auto store_at = [&](int start) {
    return run(ttir, {1}, {memory.slice(0, 0, 6), memory.slice(0, 6, 15), start});
  };
  EXPECT_EQ(store_at(0), "no error");
  EXPECT_THAT(store_at(4),
              EndsWith("at TTIR:7 in program (0, 0, 0). It takes 4 bytes from byte 4 "
                       "of the nearest tensor, argument 1: i8[6] spans bytes 0 to 5."));
  EXPECT_EQ(store_at(8), "no error");
  EXPECT_THAT(store_at(12), HasSubstr("from byte 6 of the nearest tensor, argument 2: i8[9]"));
}

TEST_F(Reports, AWildPointerIsAnErrorAlsoWithNoTensors) {
  const ScopedEnv checks("GEMS_CHECK_BOUNDS", "1");
  const CompiledKernel wild(kernel("%address: i64", R"(
    %p = tt.int_to_ptr %address : i64 -> !tt.ptr<i32>
    tt.store %p, %one : !tt.ptr<i32>)"),
                            cpu);
  EXPECT_THAT([&] { wild.launch({1}, {0}); }, Faults("The kernel was passed no tensor."));
}

TEST_F(Reports, ACompiledKernelFollowsTheOptionAtEachLaunch) {
  const Tensor memory = filled(i32, {8}, 0);
  const auto overrun = [&](const CompiledKernel& store) {
    return error_of([&] { store.launch({1}, {0, memory.slice(0, 0, 2), 4}); });
  };
  const CompiledKernel early(masked_store, cpu);
  std::optional<CompiledKernel> late;
  {
    const ScopedOptions checks({.check_bounds = true});
    EXPECT_THAT(overrun(early), StartsWith("kernel_fault"));
    late.emplace(masked_store, cpu);
  }
  EXPECT_EQ(overrun(early), "no error");
  EXPECT_EQ(overrun(*late), "no error");
}

void copy_four(const tl::Ptr& x, const tl::Ptr& out) {
  const tl::Value values = tl::load(x + tl::arange(4));
  tl::store(out + tl::arange(4), values);
}
constexpr int kLineOfLoad = __LINE__ - 3;

TEST_F(Reports, KernelsInCppAndRepeatedCallsAreChecked) {
  if (!is_alone()) return;
  const tl::Kernel copy("copy_four", copy_four);
  define_operator({.schema = "first_four(Tensor input) -> Tensor",
                   .prepare = [](const Call&) { return Result{{4}, f32}; },
                   .generic =
                       [&](const Call& call, const tl::Launcher& launcher) {
                         launcher.launch(copy, {1}, call.tensor(0), *call.out);
                       }});
  const Tensor whole = four(1);
  const Tensor part = whole.slice(0, 0, 3);
  const Tensor out = four(0);
  const auto launch = [&] { copy.launch({1}, part, out); };
  const auto call_on = [&](const Tensor& x) { return [&] { call("first_four", x); }; };
  launch();
  call_on(part)();

  const ScopedOptions checks({.check_bounds = true});
  const auto fault = Faults(fmt::format("reports_test.cpp:{} in program", kLineOfLoad));
  for (int turn = 0; turn < 3; ++turn) {
    EXPECT_THAT(launch, fault);
    EXPECT_THAT(call_on(part), fault);
    call_on(whole)();
  }
}

TEST_P(ReportsOn, TheOperatorsStayInBounds) {
  const ScopedOptions checks({.check_bounds = true});
  const Tensor x = filled(f32, {5, 33}, 1).to(device);
  const Tensor column = x.slice(1, 2, 3);
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_THAT(values_of(matmul(add(x, column), x.transpose(0, 1))), Each(66));
  }
  // It is summed in parts.
  EXPECT_THAT(values_of(sum(filled(f32, {70'001}, 1).to(device))), ElementsAre(70'001));
}

TEST(PlugInCompiler, GetsAssertionsAsTheyAreAndSaysThatItChecksNoBounds) {
  if (!is_alone()) return;
  const Vendors vendors;
  mock::Board& board = vendors.add("own", "toy");
  board.compiler = {.size = sizeof(gems_compiler),
                    .identity = "1.0",
                    .compile = [](const gems_compile_request* request) -> gems_status {
                      request->emit(request, request->ttir, std::string_view(request->ttir).size());
                      return GEMS_OK;
                    }};
  const ScopedOptions checks({.check_bounds = true});
  const Tensor x = Tensor::empty({4}, i32, Device::open("own"));
  const CapturedLog log;
  CompiledKernel(copy_naturals(), x.device()).launch({1}, {x, x});
  EXPECT_EQ(board.launches.at(0).code, copy_naturals());
  EXPECT_EQ(board.launches.at(0).arguments.size(), 2);
  EXPECT_THAT(log.messages(), ElementsAre(HasSubstr("the bounds of its kernels are not checked")));
}

}  // namespace
}  // namespace gems::test
