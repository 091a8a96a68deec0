// What TTIR can say and the kernel language cannot.

#include <fmt/format.h>

#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

using testing::ElementsAre;

/// Runs `body` on four i32s in memory. It finds their addresses in `%at`, their values in `%x` and
/// their positions in `%i`, and the first one's address and value in `%p` and `%n`.
Numbers after(std::string_view body, const Numbers& elements) {
  const Tensor memory = tensor_of(i32, elements);
  const CompiledKernel kernel(fmt::format(R"(
    !ints = tensor<4xi32>
    !pointers = tensor<4x!tt.ptr<i32>>
    tt.func @f(%p: !tt.ptr<i32>) {{
      %i = tt.make_range {{start = 0 : i32, end = 4 : i32}} : !ints
      %ps = tt.splat %p : !tt.ptr<i32> -> !pointers
      %at = tt.addptr %ps, %i : !pointers, !ints
      %x = tt.load %at : !pointers
      %n = tt.load %p : !tt.ptr<i32>
      {}
      tt.return
    }})",
                                          body),
                              Device());
  kernel.launch({}, {memory});
  return values_of(memory);
}

SUITE_ON_EACH_ARCH(TtirOperations, OnEachArch);

TEST(TtirAtomics, UpdateInEachWay) {
  const std::vector<std::pair<const char*, Numbers>> cases{
      {"and", {0, 0, 2, 1}},  {"or", {5, -1, -1, 3}},  {"xor", {5, -1, -3, 2}},
      {"max", {5, 1, 2, 3}},  {"min", {0, -2, -1, 1}}, {"umax", {5, -2, -1, 3}},
      {"umin", {0, 1, 2, 1}}, {"exch", {0, 1, 2, 3}}};
  for (const auto& [update, wanted] : cases) {
    const auto body = fmt::format(
        "%old = tt.atomic_rmw {}, relaxed, sys, %at, %i : (!pointers, !ints) -> !ints", update);
    EXPECT_EQ(after(body, {5, -2, -1, 1}), wanted) << update;
  }
}

TEST(TtirAtomics, CompareAndSwap) {
  EXPECT_THAT(after(R"(
      %nines = arith.constant dense<9> : !ints
      %old = tt.atomic_cas acq_rel, gpu, %at, %i, %nines : (!pointers, !ints, !ints) -> !ints
      %new = tt.load %at {isVolatile = true} : !pointers
      %sum = arith.addi %old, %new : !ints
      tt.store %at, %sum : !pointers)",
                    {0, 5, 2, 7}),
              ElementsAre(9, 10, 11, 14));
}

TEST_P(TtirOperations, DivideInEachWay) {
  const auto divided = [](std::string_view op) {
    return after(fmt::format(R"(
      %ns = tt.splat %n : i32 -> !ints
      %y = arith.{} %x, %ns : !ints
      tt.store %at, %y : !pointers)",
                             op),
                 {2, 7, -7, INT32_MIN});
  };
  EXPECT_THAT(divided("ceildivsi"), ElementsAre(1, 4, -3, -(1 << 30)));
  EXPECT_THAT(divided("floordivsi"), ElementsAre(1, 3, -4, -(1 << 30)));
  EXPECT_THAT(divided("divui"), ElementsAre(1, 3, INT32_MAX - 3, 1 << 30));
  EXPECT_THAT(divided("ceildivui"), ElementsAre(1, 4, INT32_MAX - 2, 1 << 30));
}

TEST_P(TtirOperations, MayHaveTwoResults) {
  EXPECT_THAT(after(R"(
      %low, %high = arith.mului_extended %x, %x : !ints
      %y = arith.subi %high, %low : !ints
      tt.store %at, %y : !pointers)",
                    {3, 1 << 16, 1 << 20, -1}),
              ElementsAre(-9, 1, 256, -3));
}

TEST_P(TtirOperations, CastPointers) {
  EXPECT_THAT(after(R"(
      %address = tt.ptr_to_int %at : !pointers -> tensor<4xi64>
      %again = tt.int_to_ptr %address : tensor<4xi64> -> !pointers
      tt.store %again, %i : !pointers
      %bytes = tt.bitcast %at : !pointers -> tensor<4x!tt.ptr<i8>>
      %one = arith.constant dense<1> : tensor<4xi8>
      %second = tt.addptr %bytes, %one : tensor<4x!tt.ptr<i8>>, tensor<4xi8>
      tt.store %second, %one : tensor<4x!tt.ptr<i8>>)",
                    {9, 9, 9, 9}),
              ElementsAre(256, 257, 258, 259));
}

TEST_P(TtirOperations, TransposeInAnyOrderAndCountFromAnyStart) {
  EXPECT_THAT(after(R"(
      %r = tt.make_range {start = -32 : i32, end = 32 : i32} : tensor<64xi32>
      %cube = tt.reshape %r : tensor<64xi32> -> tensor<2x4x8xi32>
      %t = tt.trans %cube {order = array<i32: 2, 0, 1>} : tensor<2x4x8xi32> -> tensor<8x2x4xi32>
      %rows = tt.reshape %t allow_reorder : tensor<8x2x4xi32> -> tensor<16x4xi32>
      %y = "tt.reduce"(%rows) <{axis = 0 : i32}> ({
      ^bb0(%a: i32, %b: i32):
        %least = arith.minsi %a, %b : i32
        tt.reduce.return %least : i32
      }) : (tensor<16x4xi32>) -> !ints
      tt.store %at, %y : !pointers)",
                    {0, 0, 0, 0}),
              ElementsAre(-32, -24, -16, -8));
}

TEST_P(TtirOperations, PassTilesBetweenBlocks) {
  constexpr std::string_view kBody = R"(
      %zero = arith.constant 0 : i32
      %positive = arith.cmpi sgt, %n, %zero : i32
      cf.cond_br %positive, ^overwrite, ^join(%i : !ints)
    ^overwrite:
      tt.store %at, %i : !pointers
      cf.br ^join(%x : !ints)
    ^join(%y: !ints):
      %sum = arith.addi %x, %y : !ints
      tt.store %at, %sum : !pointers)";
  EXPECT_THAT(after(kBody, {1, 20, 30, 40}), ElementsAre(2, 40, 60, 80));
  EXPECT_THAT(after(kBody, {0, 20, 30, 40}), ElementsAre(0, 21, 32, 43));
}

TEST(TtirLoops, MayCountWithoutSign) {
  EXPECT_THAT(after(R"(
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %step = arith.constant 0x40000000 : i32
      %turns = scf.for unsigned %k = %zero to %n step %step iter_args(%t = %zero) -> i32 : i32 {
        %next = arith.addi %t, %one : i32
        scf.yield %next : i32
      }
      tt.store %p, %turns : !tt.ptr<i32>)",
                    {-1, 0, 0, 0}),
              ElementsAre(4, 0, 0, 0));
}

}  // namespace
}  // namespace gems::test
