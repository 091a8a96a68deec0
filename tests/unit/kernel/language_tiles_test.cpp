// The operations that move elements between lanes, against plain loops over indices.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/core/elements.h"
#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

using testing::ElementsAre;
using testing::NanSensitiveDoubleEq;
using testing::Pointwise;
using tl::Value;
using tl::Values;

/// `element(index)` for each index of `shape`, in row-major order.
Numbers tabulate(const Dims& shape, const std::function<double(const Dims&)>& element) {
  Numbers all;
  for_each_index(shape, [&](const Dims& index) { all.push_back(element(index)); });
  return all;
}

Tensor tabulated(DType type, const Dims& shape, const std::function<double(const Dims&)>& element) {
  return tensor_of(type, tabulate(shape, element)).view(shape);
}

/// Whole numbers with many ties.
Tensor tile_of(DType type, const Dims& shape, int most = 9, unsigned seed = 1) {
  const auto count = Tensor::placeholder(shape, type).numel();
  return tensor_of(type, small_integers(count, most, seed)).view(shape);
}

double at(const Tensor& x, const Dims& index) { return x.at(index).to_double(); }

/// The tile that `body` makes of these tensors, each loaded whole.
Tensor computed(const std::vector<Tensor>& inputs,
                const std::function<Value(const Values&)>& body) {
  Tensor out = filled(f64, 1);
  const auto kernel = [&](tl::Signature& takes) {
    Values tiles;
    for (const Tensor& x : inputs) {
      tiles.push_back(tl::load(takes.pointer(x.dtype()) + offsets(x.shape())));
    }
    const Value result = body(tiles);
    out = Tensor::empty(result.shape(), f64, Device());
    tl::store(takes.pointer(f64) + offsets(result.shape()), result);
  };
  const CompiledKernel compiled(tl::trace("test", kernel, Device()), Device());
  std::vector<Argument> arguments(inputs.begin(), inputs.end());
  arguments.emplace_back(out);
  compiled.launch({}, arguments);
  return out;
}

void expect_tile(const Tensor& got, const Dims& shape, const std::function<double(Dims)>& element,
                 tl::Location line = tl::Location::current()) {
  const testing::ScopedTrace trace(line.file_name(), static_cast<int>(line.line()), "");
  EXPECT_EQ(to_string(got.shape()), to_string(shape));
  EXPECT_THAT(values_of(got), Pointwise(NanSensitiveDoubleEq(), tabulate(shape, element)));
}

/// The elements along `axis` through `index`.
Numbers line_of(const Tensor& x, Dims index, int axis) {
  Numbers line;
  for (index[axis] = 0; index[axis] < x.shape()[axis]; ++index[axis]) line.push_back(at(x, index));
  return line;
}

bool nan_last(double a, double b) { return !std::isnan(a) && (std::isnan(b) || a < b); }

TEST(Shapes, PermuteATileOfHighRank) {
  const Tensor x = tile_of(f32, {2, 4, 1, 2, 8, 2, 4}, 1000);
  expect_tile(computed({x}, [](auto& t) { return tl::permute(t[0], {4, -1, 0, 2, 5, 1, 3}); }),
              {8, 4, 2, 1, 2, 4, 2},
              [&](Dims i) { return at(x, {i[2], i[5], i[3], i[6], i[0], i[4], i[1]}); });
}

TEST(Shapes, SqueezeRavelAndReshapeDownToAScalar) {
  const Tensor x = tile_of(i32, {4, 1, 8});
  expect_tile(computed({x}, [](auto& t) { return tl::squeeze(t[0], -2); }), {4, 8},
              [&](Dims i) { return at(x, {i[0], 0, i[1]}); });
  expect_tile(computed({x}, [](auto& t) { return tl::ravel(t[0]); }), {32},
              [&](Dims i) { return at(x, {i[0] / 8, 0, i[0] % 8}); });
  expect_tile(computed({}, [](auto&) { return tl::squeeze(tl::arange(-7, -6), 0); }), {},
              [](const Dims&) { return -7; });
}

TEST(Shapes, JoinSplitAndInterleave) {
  const Tensor a = tile_of(f32, {4, 16});
  const Tensor b = tile_of(i8, {16}, 9, 2);
  const auto either = [&](auto i, auto j, auto side) {
    return side == 0 ? at(a, {i, j}) : at(b, {j});
  };
  expect_tile(computed({a, b}, [](auto& t) { return tl::join(t[0], t[1]); }), {4, 16, 2},
              [&](Dims i) { return either(i[0], i[1], i[2]); });
  expect_tile(computed({a, b}, [](auto& t) { return tl::interleave(t[0], t[1]); }), {4, 32},
              [&](Dims i) { return either(i[0], i[1] / 2, i[1] % 2); });

  const auto difference = [](const Values& t) {
    const auto [first, second] = tl::split(t[0]);
    return first - second;
  };
  expect_tile(computed({a.view({4, 8, 2})}, difference), {4, 8},
              [&](Dims i) { return at(a, {i[0], 2 * i[1]}) - at(a, {i[0], 2 * i[1] + 1}); });
  EXPECT_THAT(result_of([] { return tl::interleave(3, 4.5); }), ElementsAre(3, 4.5));
  EXPECT_THAT(result_of([&] { return difference({tl::join(3, 10)}); }), ElementsAre(-7));
}

TEST(Shapes, CatFlipAndGatherAlongEachAxis) {
  const Dims shape{2, 4, 8};
  const Tensor a = tile_of(f32, shape, 1000);
  const Tensor b = tile_of(f32, shape, 1000, 2);
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t size = shape[axis];
    Dims doubled = shape;
    doubled[axis] *= 2;
    expect_tile(computed({a, b}, [&](auto& t) { return tl::cat(t[0], t[1], axis); }), doubled,
                [&](Dims i) { return line_of(i[axis] < size ? a : b, i, axis)[i[axis] % size]; });
    expect_tile(computed({a}, [&](auto& t) { return tl::flip(t[0], axis); }), shape,
                [&](Dims i) { return line_of(a, i, axis)[size - 1 - i[axis]]; });
    const auto pick = [&](const Dims& i) { return (i[0] + 3 * i[1] + 5 * i[2]) % size; };
    expect_tile(computed({a, tabulated(i64, doubled, pick)},
                         [&](auto& t) { return tl::gather(t[0], t[1], axis); }),
                doubled, [&](const Dims& i) { return line_of(a, i, axis)[pick(i)]; });
  }
  EXPECT_THAT(result_of([] { return tl::gather(tl::arange(256), tl::arange(126, 130).to(u8), 0); }),
              ElementsAre(126, 127, 128, 129));
}

TEST(Lanes, FindTheFirstExtremeOrNan) {
  const Tensor x = tile_of(f16, {32, 32}, 3);
  for (const Dims& place : {Dims{1, 7}, Dims{1, 20}, Dims{9, 20}}) x.set(place, NAN);
  for (const int axis : {0, 1}) {
    const auto both = [&](const Values& t) {
      return tl::join(tl::argmax(t[0], axis), tl::argmin(t[0], axis));
    };
    expect_tile(computed({x}, both), {32, 2}, [&](Dims i) {
      Numbers line = line_of(x, {i[0], i[0]}, axis);
      for (double& element : line) element *= i[1] == 0 ? 1 : -1;
      return std::ranges::max_element(line, nan_last) - line.begin();
    });
  }
}

TEST(Lanes, FoldBits) {
  const Tensor x = tile_of(i32, {16, 4}, 1000);
  const auto both = [](auto& t) { return tl::join(tl::xor_sum(t[0]), tl::reduce_or(t[0])); };
  expect_tile(computed({x}, both), {16, 2}, [&](Dims i) {
    int total = 0;
    for (const double element : line_of(x, i, 1)) {
      total = i[1] == 0 ? total ^ static_cast<int>(element) : total | static_cast<int>(element);
    }
    return total;
  });
}

TEST(Lanes, KeepRunningTotalsInAWideType) {
  const Tensor x = tabulated(i8, {4, 4}, [](Dims i) { return 100 - 9 * i[0] - 70 * i[1]; });
  expect_tile(computed({x}, [](auto& t) { return tl::cumsum(t[0], 0); }), {4, 4}, [&](Dims i) {
    const Numbers line = line_of(x, i, 0);
    return std::reduce(line.begin(), line.begin() + i[0] + 1);
  });
  const Tensor y = x.slice(0, 0, 2);
  expect_tile(computed({y}, [](auto& t) { return tl::cumprod(t[0], 1, true); }), {2, 4},
              [&](Dims i) {
                const Numbers line = line_of(y, i, 1);
                return std::reduce(line.begin() + i[1], line.end(), 1.0, std::multiplies<>());
              });
}

TEST(Lanes, SoftmaxDoesNotOverflow) {
  const Tensor x = tensor_of(f32, {500, -3, 500, -tl::inf}).view({2, 2});
  EXPECT_THAT(values_of(computed({x}, [](auto& t) { return tl::softmax(t[0], 0); })),
              ElementsAre(0.5, 1, 0.5, 0));
}

TEST(Lanes, HistogramCountsOnlyWhatHasABin) {
  const Tensor x = tile_of(i64, {4, 64});
  x.set({0, 0}, (1L << 32) + 1);
  const auto counts = [](auto& t) { return tl::histogram(t[0], 8, tl::arange(64) < 50); };
  expect_tile(computed({x}, counts), {8},
              [&](Dims i) { return std::ranges::count(values_of(x.slice(1, 0, 50)), i[0]); });
}

TEST(Lanes, SortAndTakeTheTopAlongEachAxis) {
  const Tensor x = tile_of(f32, {8, 32});
  x.set({2, 5}, NAN);
  x.set({2, 30}, NAN);
  x.set({3, 5}, tl::inf);
  for (const int axis : {0, 1}) {
    const auto ranked = [&](bool descending) {
      return [&, descending](const Dims& i) {
        Numbers line = line_of(x, i, axis);
        std::ranges::sort(line, nan_last);
        return line[descending ? line.size() - 1 - i[axis] : i[axis]];
      };
    };
    const bool down = axis == 0;
    expect_tile(computed({x}, [&](auto& t) { return tl::sort(t[0], axis, down); }), x.shape(),
                ranked(down));
    for (const int k : {1, 4}) {
      Dims shape = x.shape();
      shape[axis] = k;
      expect_tile(computed({x}, [&](auto& t) { return tl::topk(t[0], k, axis, !down); }), shape,
                  ranked(!down));
    }
  }
  EXPECT_THAT(result_of([] { return tl::sort(tl::arange(-2, 2).to(tl::u16)); }),
              ElementsAre(0, 1, 65534, 65535));
  EXPECT_THAT(result_of([] { return tl::bitonic_merge(tl::abs(tl::arange(-5, 3))); }),
              ElementsAre(0, 1, 1, 2, 2, 3, 4, 5));
}

TEST(Lanes, TakeEveryType) {
  std::vector<tl::Type> types{tl::u16,  tl::u32,    tl::u64,    tl::f8e4nv,
                              tl::f8e5, tl::f8e4b8, tl::f8e5b16};
  types.insert(types.end(), kAllTypes.begin(), kAllTypes.end());
  const Tensor x = tensor_of(f32, {0, 3, 1, 2});
  for (const tl::Type type : types) {
    const auto body = [&](const Values& t) {
      const Value tile = t[0].to(type);
      const Value square = tl::reshape(tile, {2, 2});
      const Value product = tl::dot(square, square, tl::full({}, 0, type));
      const Value mixed = tl::max(tile).to(f32) + tl::argmax(tile) * 10;
      return tl::cat(tl::cat(tl::flip(tl::sort(tile)), tl::ravel(product), 0),
                     tl::cat(tl::cumsum(tile), tl::broadcast_to(mixed, {4}), 0), 0);
    };
    const Numbers wanted = type == boolean
                               ? Numbers{1, 1, 1, 0, 1, 1, 1, 1, 0, 1, 2, 3, 11, 11, 11, 11}
                               : Numbers{3, 2, 1, 0, 3, 6, 2, 7, 0, 3, 4, 6, 13, 13, 13, 13};
    EXPECT_EQ(values_of(computed({x}, body)), wanted) << to_string(type);
  }
}

TEST(Shapes, MovePointersAsTheyDoNumbers) {
  const Tensor x = tensor_of(i32, {1, 2, 3, 4, 5, 6, 7, 8});
  run(
      [](const Value& p) {
        const Value evens = p + 2 * tl::arange(4);
        const auto [second, first] = tl::split(tl::flip(tl::join(evens, evens + 1)));
        tl::store(p + tl::arange(8), tl::load(tl::cat(second, first, 0)));
      },
      x);
  EXPECT_THAT(values_of(x), ElementsAre(2, 4, 6, 8, 1, 3, 5, 7));
}

TEST(Lanes, SortALongRow) {
  const Tensor x = tile_of(i32, {2048}, 100000);
  Numbers wanted = values_of(x);
  std::ranges::sort(wanted);
  EXPECT_EQ(values_of(computed({x}, [](auto& t) { return tl::sort(t[0]); })), wanted);
}

TEST(Products, TakeTheirTypeFromTheFactorsIfTheSumIsANumber) {
  const auto square = [](double x, tl::Type type) {
    return result_of([&] { return tl::dot(tl::full({1, 2}, x, type), tl::full({2, 1}, x, type)); });
  };
  EXPECT_EQ(square(0.5, f32), Numbers{0.5});
  EXPECT_EQ(square(0.1, f64), Numbers{0.1 * 0.1 * 2});
  EXPECT_EQ(square(256, f16), Numbers{131072});
  EXPECT_EQ(square(100, i8), Numbers{20000});
}

TEST(Products, TakeBatchesOfAnyRankAndType) {
  const Tensor a = tile_of(i8, {2, 2, 4, 16}, 8);
  const Tensor b = tile_of(i8, {2, 2, 16, 8}, 8, 2);
  for (const tl::Type type : {tl::i8, tl::u8, tl::f16, tl::f8e4nv}) {
    SCOPED_TRACE(to_string(type));
    const auto product = [&](const Values& t) {
      const Value sum = tl::arange(8).to(is_floating(type) ? f32 : i32);
      return tl::dot(t[0].to(type), t[1].to(type), sum);
    };
    const auto held = [&](double x) { return type == u8 && x < 0 ? x + 256 : x; };
    expect_tile(computed({a, b}, product), {2, 2, 4, 8}, [&](Dims i) {
      auto sum = static_cast<double>(i[3]);
      for (int k = 0; k < 16; ++k) {
        sum += held(at(a, {i[0], i[1], i[2], k})) * held(at(b, {i[0], i[1], k, i[3]}));
      }
      return sum;
    });
  }
}

TEST(Products, ScaleEachGroupOf32) {
  const Tensor a = tabulated(u8, {4, 32}, [](Dims i) { return (37 * i[0] + 11 * i[1]) % 256; });
  const Tensor b = tile_of(f32, {64, 8});
  const Tensor a_scale = tabulated(u8, {4, 2}, [](Dims i) { return 125 + i[0] + i[1]; });
  const Tensor b_scale = tabulated(u8, {8, 2}, [](Dims i) { return 126 + i[0] % 3 - i[1]; });
  for (const bool scales_b : {false, true}) {
    const auto product = [&](const Values& t) {
      return tl::dot_scaled(t[0], t[1], t[2].to(tl::f8e4nv),
                            scales_b ? std::optional(t[3]) : std::nullopt, 1.0);
    };
    expect_tile(computed({a, a_scale, b, b_scale}, product), {4, 8}, [&](Dims i) {
      constexpr std::array kE2m1{0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0};
      double sum = 1;
      for (int k = 0; k < 64; ++k) {
        const auto code = a.at({i[0], k / 2}).to_int() >> 4 * (k % 2);
        sum += ((code & 8) == 0 ? 1 : -1) * kE2m1[code & 7] * at(b, {k, i[1]}) *
               std::exp2(at(a_scale, {i[0], k / 32}) - 127) *
               (scales_b ? std::exp2(at(b_scale, {i[1], k / 32}) - 127) : 1);
      }
      return sum;
    });
  }
}

/// A 5x6 matrix whose rows are 8 apart.
tl::TensorDescriptor blocks_of(const Value& base) { return {base, {5, 6}, {8, 1}, {4, 8}, -1}; }

TEST(Descriptors, PadWhatIsOutsideTheTensor) {
  const Tensor x = tile_of(f32, {5, 8}, 1000);
  const Tensor out = filled(f32, 64).view({2, 4, 8});
  run(
      [](const Value& from, const Value& to) {
        tl::store(to + offsets({4, 8}), blocks_of(from).load({2, -1}));
        tl::store(to + 32 + offsets({4, 8}), blocks_of(from).load({5 - 2 * tl::arange(4), 0}));
      },
      x, out);
  expect_tile(out, {2, 4, 8}, [&](Dims i) {
    const Dims place = i[0] == 0 ? Dims{i[1] + 2, i[2] - 1} : Dims{5 - 2 * i[1], i[2]};
    return place[0] < 0 || place[0] >= 5 || place[1] < 0 || place[1] >= 6 ? -1 : at(x, place);
  });
}

TEST(Descriptors, WriteOnlyInsideTheTensor) {
  const Tensor x = filled(i32, 64).view({8, 8});
  run(
      [](const Value& base) {
        const tl::TensorDescriptor blocks = blocks_of(base);
        blocks.store({3, 2}, tl::arange(1, 9));
        tl::atomic_add(blocks.pointers({-3, -4}), 50, blocks.mask({-3, -4}));
      },
      x);
  expect_tile(x, {8, 8}, [](Dims i) -> std::int64_t {
    if (i[0] == 0 && i[1] < 4) return 50;
    return i[0] >= 3 && i[0] < 5 && i[1] >= 2 && i[1] < 6 ? i[1] - 1 : 0;
  });
}

TEST(Ranges, CountDownward) {
  const auto digits = [](const Values& t) {
    Value number = tl::full({}, 0, i32);
    for (const Value& i : tl::range(t[0], t[0] - 9, -3, {number})) number = number * 10 + i;
    for (const Value& i : tl::range(0, t[0], -1, {number})) number += i + 1;
    return number;
  };
  EXPECT_THAT(values_of(computed({tensor_of(i32, {8}).view({})}, digits)), ElementsAre(852));
}

TEST(Mapping, BranchesInEachLane) {
  const Tensor x = tile_of(i32, {2, 16});
  const auto step = [](const Values& lane) {
    Value y = lane[0].to(f32);
    tl::branch(lane[0] < lane[1], {y}, [&] { y *= 0.5; }, [&] { y += 100; });
    return Values{y, lane[1]};
  };
  const auto mapped = [&](const Values& t) {
    const Values results = tl::map_elementwise({t[0], tl::arange(-8, 8)}, step);
    return results[0] + 1000 * results[1];
  };
  expect_tile(computed({x}, mapped), {2, 16}, [&](Dims i) {
    const auto bound = static_cast<double>(i[1] - 8);
    return (at(x, i) < bound ? at(x, i) / 2 : at(x, i) + 100) + 1000 * bound;
  });
}

TEST(Closures, AreCachedByWhatTheyTrace) {
  const Tensor x = filled(i32, 1);
  for (const int step : {1, 20, 1}) {
    const auto body = [&](tl::Signature& takes) {
      std::optional<Value> total;
      for (const Value& i : tl::range(0, takes.number(i32))) {
        total = takes.pointer(i32, 4);
        tl::atomic_add(*total, i * step);
      }
      tl::atomic_add(*total, 1000);
    };
    CompiledKernel(tl::trace("closure", body, Device()), Device()).launch({}, {3, x});
  }
  EXPECT_THAT(values_of(x), ElementsAre(3066));
}

TEST(Closures, PromiseTheAlignmentThatTheyName) {
  const auto body = [](tl::Signature& takes) { tl::store(takes.pointer(i32, 32), 1); };
  const CompiledKernel kernel(tl::trace("closure", body, Device()), Device());
  EXPECT_THAT([&] { kernel.launch({}, {filled(i32, 8).slice(0, 4, 8)}); },
              Invalid("tt.divisibility = 32"));
}

}  // namespace
}  // namespace gems::test
