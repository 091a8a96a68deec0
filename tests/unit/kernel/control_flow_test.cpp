// Loops and branches, and the values that they carry.

#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

using testing::ElementsAre;
using tl::Value;

/// A number that the compiler cannot know.
Value unknown(int number) { return tl::program_id(0) + number; }

SUITE_ON_EACH_ARCH(ControlFlow, OnEachArch);

TEST(Range, CountsFromBeginUpToEnd) {
  const auto digits = [](int begin, int end, int step) {
    return result_of([&] {
      Value all = tl::full({}, 9, i32);
      for (const Value& i : tl::range(unknown(begin), unknown(end), unknown(step), {all})) {
        all = all * 10 + i;
      }
      return all;
    })[0];
  };
  EXPECT_EQ(digits(1, 8, 3), 9147);
  EXPECT_EQ(digits(1, 7, 3), 914);
  EXPECT_EQ(digits(4, 4, 1), 9);
  EXPECT_EQ(digits(4, -4, 1), 9);
}

TEST(Range, EndsNextToTheLargestInteger) {
  const auto turns = [] {
    Value count = tl::full({}, 0, i32);
    for (const Value& i : tl::range(unknown(INT32_MAX - 2500), INT32_MAX, 1024, {count})) {
      count += i > 0;
    }
    return count;
  };
  EXPECT_THAT(result_of(turns), ElementsAre(3));
}

TEST_P(ControlFlow, CarriedTilesMayChangePlaces) {
  // Fibonacci numbers, from other seeds in each lane.
  const Numbers wanted = numbers(64, [](int i) { return 5 * i + 8; });
  const auto step = [](Value& a, Value& b) { a = std::exchange(b, a + b); };
  EXPECT_EQ(result_of([&] {
              Value a = tl::arange(64);
              Value b = tl::full({64}, 1, i32);
              for ([[maybe_unused]] const Value& i : tl::range(0, unknown(6), 1, {a, b}))
                step(a, b);
              return a;
            }),
            wanted);
  EXPECT_EQ(result_of([&] {
              Value a = tl::arange(64);
              Value b = tl::full({64}, 1, i32);
              Value left = unknown(6);
              tl::loop_while([&] { return left > 0; }, {a, b, left},
                             [&] {
                               step(a, b);
                               left -= 1;
                             });
              return a;
            }),
            wanted);
}

TEST_P(ControlFlow, ACarriedTileMayBeReadInAnotherOrder) {
  const auto turned_thrice = [] {
    Value tile = offsets({16, 16});
    for (const Value& i : tl::range(0, unknown(3), 1, {tile})) tile = tl::trans(tile) + i;
    return tile;
  };
  EXPECT_EQ(result_of(turned_thrice), numbers(256, [](int i) { return i % 16 * 16 + i / 16 + 3; }));
}

TEST_P(ControlFlow, LoopsAndBranchesNest) {
  const auto nested = [] {
    const Value start = tl::arange(32).to(f32);
    Value x = start;
    for (const Value& i : tl::range(0, unknown(4), 1, {x})) {
      const Value before = x;
      for (const Value& j : tl::range(0, i, 1, {x})) {
        tl::branch(j % 2 == 0, {x}, [&] { x += before; }, [&] { x -= 1; });
      }
      tl::branch(i == 1, {x}, [&] { x += tl::max(before); });
    }
    return x + start;
  };
  EXPECT_EQ(result_of(nested), numbers(32, [](int i) { return 3 * (4 * i + 61) - 1 + i; }));
}

TEST_P(ControlFlow, AConditionMayReduceACarriedTile) {
  const auto collatz_steps = [] {
    Value x = tl::arange(8) + 1;
    Value steps = tl::full({8}, 0, i32);
    tl::loop_while([&] { return tl::max(x) > 1; }, {x, steps},
                   [&] {
                     steps += x > 1;
                     x = tl::where(x % 2 == 0, x / 2, tl::where(x > 1, 3 * x + 1, 1));
                   });
    return steps;
  };
  EXPECT_THAT(result_of(collatz_steps), ElementsAre(0, 1, 7, 2, 5, 8, 16, 3));
}

TEST_P(ControlFlow, CarriesTilesOfPointers) {
  const Tensor out = filled(i32, 64);
  run(
      [](const Value& x, const Value& to) {
        Value even = x + tl::arange(32);
        Value spreading = even;
        Value total = tl::full({32}, 0, i32);
        for (const Value& i : tl::range(0, unknown(2), 1, {even, spreading, total})) {
          for (const Value& j : tl::range(0, unknown(3), 1, {even, total})) {
            total += tl::load(even);
            even += j + i;
          }
          even -= 2;
          spreading += tl::arange(32);
        }
        tl::store(to + tl::arange(32), total + 1000 * tl::load(even));
        tl::store(to + 32 + tl::arange(32), tl::load(spreading));
      },
      tensor_of(i32, numbers(128, [](int i) { return i; })), out);
  // `even` is read at 0, 0, 1, 1, 2 and 4, and ends at 5.
  EXPECT_EQ(values_of(out),
            numbers(64, [](int i) { return i < 32 ? 6 * i + 8 + 1000 * (i + 5) : 3 * (i - 32); }));
}

TEST(ControlFlowInMemory, NeedsNothingCarried) {
  const Tensor cells = tensor_of(i32, {0, 0, 0});
  run(
      [](const Value& to) {
        tl::loop_while([&] { return tl::load(to) < 5; }, {},
                       [&] { tl::store(to, tl::load(to) + 2); });
        for (const Value& i : tl::range(0, 4)) tl::store(to + 1, tl::load(to + 1) + i);
        tl::branch(tl::load(to) == 6, {}, [&] { tl::store(to + 2, 7); });
        tl::branch(tl::load(to) != 6, {}, [&] { tl::store(to + 2, 8); });
      },
      cells);
  EXPECT_THAT(values_of(cells), ElementsAre(6, 6, 7));
}

}  // namespace
}  // namespace gems::test
