// Reductions, scans and matrix products.

#include <numeric>

#include "runtime/core/elements.h"
#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

using testing::ElementsAre;
using tl::Value;
using tl::Values;

std::int64_t lanes_in(const Dims& shape) {
  return std::reduce(shape.begin(), shape.end(), 1L, std::multiplies<>());
}

/// Elements `first`, `first + stride` and so on, of a row-major tile.
struct Line {
  std::int64_t first;
  std::int64_t stride;

  std::int64_t operator[](std::int64_t n) const { return first + n * stride; }
};

/// The lines along `axis`, in the order of a reduction's results.
std::vector<Line> lines_along(const Dims& shape, int axis) {
  const std::int64_t stride =
      std::reduce(shape.begin() + axis + 1, shape.end(), 1L, std::multiplies<>());
  std::vector<Line> lines;
  for (std::int64_t first = 0; first < lanes_in(shape); ++first) {
    if (first / stride % shape[axis] == 0) lines.push_back({first, stride});
  }
  return lines;
}

const std::vector<std::pair<Dims, int>> shapes_and_axes{
    {{1}, 0},     {{2}, 0},     {{256}, 0},     {{8, 1}, 0},    {{8, 1}, 1},
    {{4, 64}, 0}, {{4, 64}, 1}, {{2, 8, 4}, 0}, {{2, 8, 4}, 1}, {{2, 8, 4}, 2}};

SUITE_ON_EACH_ARCH(AcrossLanes, OnEachArch);

TEST_P(AcrossLanes, SumsAndFindsTheFirstMaximumAlongEachAxis) {
  const auto first_maximum = [](const Values& a, const Values& b) {
    const Value wins = (a[0] > b[0]) | ((a[0] == b[0]) & (a[1] < b[1]));
    return Values{tl::where(wins, a[0], b[0]), tl::where(wins, a[1], b[1])};
  };
  for (const auto& [shape, axis] : shapes_and_axes) {
    const Numbers x = small_integers(lanes_in(shape));
    Numbers sums;
    Numbers places;
    for (const Line line : lines_along(shape, axis)) {
      std::int64_t best = line[0];
      sums.push_back(0);
      for (int n = 0; n < shape[axis]; ++n) {
        sums.back() += x[line[n]];
        if (x[line[n]] > x[best]) best = line[n];
      }
      places.push_back(static_cast<double>(best));
    }
    const Tensor got_sums = filled(f32, std::ssize(sums));
    const Tensor got_places = filled(i32, std::ssize(sums));
    run(
        [&](const Value& from, const Value& to_sums, const Value& to_places) {
          const Value tile = tl::load(from + offsets(shape));
          const Value sum = tl::sum(tile, axis);
          const Value place = tl::reduce({tile, offsets(shape)}, axis, first_maximum)[1];
          tl::store(to_sums + offsets(sum.shape()), sum);
          tl::store(to_places + offsets(sum.shape()), place);
        },
        tensor_of(f32, x), got_sums, got_places);
    EXPECT_EQ(values_of(got_sums), sums) << to_string(shape) << " along " << axis;
    EXPECT_EQ(values_of(got_places), places) << to_string(shape) << " along " << axis;
  }
}

TEST_P(AcrossLanes, ExtremesPassOverASignallingNan) {
  Numbers bits(64, 0x3f800000);  // 1
  bits[0] = 0x42c80000;          // 100
  bits[1] = 0x3f000000;          // 0.5
  bits[32] = bits[33] = 0x7fa00000;
  const Tensor out = filled(f32, 2);
  run(
      [](const Value& from, const Value& to) {
        const Value tile = tl::load(from + tl::arange(64)).bitcast(f32);
        tl::store(to, tl::max(tile));
        tl::store(to + 1, tl::min(tile));
      },
      tensor_of(i32, bits), out);
  EXPECT_THAT(values_of(out), ElementsAre(100, 0.5));
}

// Composing the maps t -> a t + b is associative but not commutative, so the order shows.
TEST_P(AcrossLanes, ScansInOrderBothWays) {
  const auto compose = [](const Values& f, const Values& g) {
    return Values{f[0] * g[0], f[1] * g[0] + g[1]};
  };
  for (const auto& [shape, axis] : shapes_and_axes) {
    const std::int64_t lanes = lanes_in(shape);
    const Numbers x = small_integers(lanes);
    Numbers wanted(2 * lanes);
    for (const Line line : lines_along(shape, axis)) {
      for (const int reverse : {0, 1}) {
        double t = 0;
        for (int n = 0; n < shape[axis]; ++n) {
          const std::int64_t at = line[reverse == 1 ? shape[axis] - 1 - n : n];
          wanted[reverse * lanes + at] = t = (x[at] < 0 ? -t : t) + x[at];
        }
      }
    }
    const Tensor out = filled(i64, 2 * lanes);
    run(
        [&](const Value& from, const Value& to) {
          const Value tile = tl::load(from + offsets(shape));
          const Values maps{tl::where(tile < 0, -1, 1), tile};
          tl::store(to + offsets(shape), tl::scan(maps, axis, compose)[1]);
          tl::store(to + lanes + offsets(shape), tl::scan(maps, axis, compose, true)[1]);
        },
        tensor_of(i64, x), out);
    EXPECT_EQ(values_of(out), wanted) << to_string(shape) << " along " << axis;
  }
}

TEST(Sum, DoesNotAccumulateInANarrowType) {
  EXPECT_THAT(result_of([] { return tl::sum(tl::full({512}, 1, bf16)); }), ElementsAre(512));
  EXPECT_THAT(result_of([] { return tl::sum(tl::full({512}, 200, u8)); }), ElementsAre(102400));
  EXPECT_THAT(result_of([] { return tl::sum(tl::arange(512) < 300); }), ElementsAre(300));
}

TEST(Reduce, ACombinerMayUseScalarsFromOutside) {
  const auto capped_sum = [] {
    const Value cap = tl::max(tl::arange(64));
    return tl::reduce({tl::arange(64)}, 0, [&](const Values& a, const Values& b) {
      return Values{tl::minimum(a[0] + b[0], cap)};
    })[0];
  };
  EXPECT_THAT(result_of(capped_sum), ElementsAre(63));
}

void check_dot(DType factor, DType sum, int m, int n, int k) {
  const Tensor a = tensor_of(factor, small_integers(m * k, 100, 1));
  const Tensor b = tensor_of(factor, small_integers(k * n, 100, 2));
  const Tensor c = tensor_of(sum, small_integers(m * n, 100, 3));
  const Numbers left = values_of(a);
  const Numbers right = values_of(b);
  Numbers wanted = values_of(c);
  for (int at = 0; at < m * n; ++at) {
    for (int p = 0; p < k; ++p) wanted[at] += left[at / n * k + p] * right[p * n + at % n];
    wanted[at] = round_to(sum, wanted[at]).to_double();
  }
  run(
      [&](const Value& x, const Value& y, const Value& z) {
        const Value to = z + offsets({m, n});
        tl::store(to, tl::dot(tl::load(x + offsets({m, k})), tl::load(y + offsets({k, n})),
                              tl::load(to)));
      },
      a, b, c);
  EXPECT_EQ(values_of(c), wanted) << to_string(factor) << " to " << to_string(sum) << ", " << m
                                  << "x" << n << "x" << k;
}

TEST_P(AcrossLanes, MultipliesMatricesOfEachType) {
  const std::vector<std::pair<DType, DType>> types{{f32, f32}, {f64, f64},  {f16, f32},
                                                   {f16, f16}, {bf16, f32}, {bf16, bf16},
                                                   {i8, i32},  {u8, i32},   {i32, i64}};
  for (const auto& [factor, sum] : types) check_dot(factor, sum, 16, 32, 8);
  const ScopedEnv emulated("GEMS_DISABLE_TYPES", "bf16");
  check_dot(bf16, bf16, 16, 32, 8);
}

TEST_P(AcrossLanes, MultipliesMatricesOfAnyShape) {
  const std::vector<std::array<int, 3>> sizes{{1, 1, 1},  {1, 64, 2},  {64, 1, 4},   {2, 2, 64},
                                              {32, 4, 1}, {8, 16, 16}, {64, 128, 32}};
  for (const auto& [m, n, k] : sizes) check_dot(f32, f32, m, n, k);
  check_dot(f64, f64, 32, 128, 4);
}

TEST_P(AcrossLanes, MultipliesTransposedOperandsAndEarlierProducts) {
  constexpr int kSide = 32;
  const Numbers x = small_integers(kSide * kSide);
  const auto product = [](const auto& left, const auto& right) {
    return numbers(kSide * kSide, [&](int at) {
      double total = 0;
      for (int p = 0; p < kSide; ++p) total += left(at / kSide, p) * right(p, at % kSide);
      return total;
    });
  };
  const auto transposed = [&](int i, int j) { return x[j * kSide + i]; };
  const Numbers square = product(transposed, transposed);
  const Tensor out = tensor_of(f32, x);
  run(
      [](const Value& memory) {
        const Value at = memory + offsets({kSide, kSide});
        const Value turned = tl::trans(tl::load(at));
        const Value first = tl::dot(turned, turned, 0.0);
        tl::store(at, tl::dot(first, tl::trans(first), 0.0));
      },
      out);
  EXPECT_EQ(values_of(out), product([&](int i, int j) { return square[i * kSide + j]; },
                                    [&](int i, int j) { return square[j * kSide + i]; }));
}

}  // namespace
}  // namespace gems::test
