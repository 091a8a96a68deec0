// Element-wise operations, promotion, broadcasting and views.

#include <algorithm>
#include <cmath>

#include "runtime/core/elements.h"
#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

using testing::ElementsAre;
using testing::IsNan;
using tl::Value;

Value one(DType type) { return tl::full({}, 1, type); }

TEST(Promotion, TheWiderTypeWinsAndANumberFollowsTheValue) {
  ttir_of([] {
    for (const DType a : kAllTypes) {
      for (const DType b : kAllTypes) EXPECT_EQ((one(a) * one(b)).type(), promote_types(a, b));
    }
    EXPECT_EQ((one(f16) + 0.5).type(), f16);
    EXPECT_EQ((one(i8) + 100).type(), i8);
    EXPECT_EQ((one(i8) + 1000).type(), i32);
    EXPECT_EQ((one(u8) + -1).type(), i32);
    EXPECT_EQ((one(i32) + (1L << 40)).type(), i64);
    EXPECT_EQ((one(i64) + 0.5).type(), f32);
    EXPECT_EQ((one(boolean) + 1).type(), i32);
    EXPECT_EQ((one(f64) < 1).type(), boolean);
    EXPECT_EQ(tl::sum(tl::full({4}, 1, bf16)).type(), f32);
    EXPECT_EQ(tl::sum(tl::full({4}, 1, u8)).type(), i32);
    EXPECT_EQ(tl::sigmoid(one(f16)).type(), f16);
  });
}

TEST(Promotion, ANumberKeepsAllItsDigitsBesideADouble) {
  EXPECT_THAT(result_of([] { return one(f64) * 0.1; }), ElementsAre(0.1));
}

struct Binary {
  const char* name;
  Value (*traced)(const Value&, const Value&);
  Scalar (*on_integers)(std::int64_t, std::int64_t);
  Scalar (*on_reals)(double, double) = nullptr;
};

#define TRACED(expression) [](const Value& a, const Value& b) { return expression; }
#define PLAIN(expression) [](auto a, auto b) -> Scalar { return expression; }
#define FOR_INTEGERS(expression) {#expression, TRACED(expression), PLAIN(expression)}
#define FOR_ALL(expression) {#expression, TRACED(expression), PLAIN(expression), PLAIN(expression)}

const std::vector<Binary> binaries{
    FOR_ALL(a + b),
    FOR_ALL(a - b),
    FOR_ALL(a * b),
    FOR_ALL(a / b),
    FOR_ALL(a < b),
    FOR_ALL(a <= b),
    FOR_ALL(a > b),
    FOR_ALL(a >= b),
    FOR_ALL(a == b),
    FOR_ALL(a != b),
    FOR_INTEGERS(a & b),
    FOR_INTEGERS(a | b),
    FOR_INTEGERS(a ^ ~b),
    FOR_INTEGERS(a << (b & 7)),
    FOR_INTEGERS(a >> (b & 7)),
    {"%", TRACED(a % b), PLAIN(a % b), PLAIN(std::fmod(a, b))},
    {"maximum", TRACED(tl::maximum(a, b)), PLAIN(std::max(a, b)), PLAIN(std::fmax(a, b))},
    {"minimum", TRACED(tl::minimum(a, b)), PLAIN(std::min(a, b)), PLAIN(std::fmin(a, b))},
    {"abs", TRACED(tl::where(b > 9, tl::abs(a), a)), PLAIN(b > 9 ? std::abs(a) : a),
     PLAIN(b > 9 ? std::abs(a) : a)},
};

void check_binaries(DType type) {
  constexpr int kLanes = 64;
  Numbers edges{1, -1, 3, -7, 100, 127, -128, 200};
  if (is_floating(type)) edges = {1, -0.3, 7.7, 1e-6, 60000, tl::inf, -tl::inf, NAN};
  const Tensor a = tensor_of(type, numbers(kLanes, [&](int i) { return edges[i / 8]; }));
  const Tensor b = tensor_of(type, numbers(kLanes, [&](int i) { return edges[i % 8]; }));
  std::vector<Binary> defined = binaries;
  std::erase_if(defined, [&](const Binary& op) { return is_floating(type) && !op.on_reals; });

  const Tensor out = filled(type, kLanes * std::ssize(defined));
  run(
      [&](const Value& x, const Value& y, Value to) {
        const Value i = tl::arange(kLanes);
        for (const Binary& op : defined) {
          tl::store(to + i, op.traced(tl::load(x + i), tl::load(y + i)));
          to += kLanes;
        }
      },
      a, b, out);

  for (int at = 0; at < out.numel(); ++at) {
    const Binary& op = defined[at / kLanes];
    const Scalar x = a.at({at % kLanes});
    const Scalar y = b.at({at % kLanes});
    const Scalar exact = is_floating(type) ? op.on_reals(x.to_double(), y.to_double())
                                           : op.on_integers(x.to_int(), y.to_int());
    ASSERT_THAT(out.at({at}).to_double(),
                testing::NanSensitiveDoubleNear(round_to(type, exact).to_double(), 0))
        << op.name << " of " << x.to_double() << " and " << y.to_double() << " in "
        << to_string(type);
  }
}

SUITE_ON_EACH_ARCH(Arithmetic, OnEachArch);

TEST_P(Arithmetic, EachOperationOnEachType) {
  for (const DType type : {u8, i8, i16, i32, i64, f16, bf16, f32, f64}) check_binaries(type);
  const ScopedEnv emulated("GEMS_DISABLE_TYPES", "bf16");
  check_binaries(bf16);
}

TEST_P(Arithmetic, NanIsIgnoredOrPropagated) {
  const Tensor out = filled(f32, 6);
  run(
      [](const Value& x, const Value& to) {
        const Value tile = tl::load(x + tl::arange(64));
        tl::store(to, tl::max(tile));
        tl::store(to + 1, tl::min(tile));
        tl::store(to + 2, tl::max(tile, 0, tl::Nan::propagate));
        tl::store(to + 3, tl::min(tile, 0, tl::Nan::propagate));
        tl::store(to + 4, tl::max(tile * NAN));
        tl::store(to + 5, tl::max(tl::minimum(tile, -tl::inf)));
      },
      tensor_of(f32, numbers(64, [](int i) { return i == 37 ? NAN : i - 70.0; })), out);
  EXPECT_THAT(values_of(out), ElementsAre(-7, -70, IsNan(), IsNan(), IsNan(), -tl::inf));
}

TEST_P(Arithmetic, IntegerDivisionNeverTraps) {
  for (const DType type : {i8, i32, i64}) {
    const double least = -std::ldexp(1, 8 * static_cast<int>(size_of(type)) - 1);
    const Tensor out = filled(type, 16);
    run(
        [](const Value& x, const Value& y, const Value& to) {
          const Value i = tl::arange(4);
          tl::store(to + i, tl::load(x + i) / tl::load(y + i));
          tl::store(to + 4 + i, tl::load(x + i) % tl::load(y + i));
          tl::store(to + 8, tl::load(x) / tl::load(y) + tl::load(x) % tl::load(y + 1));
          tl::store(to + 12 + i, tl::where(i < 3, tl::load(x + i) / 0 + i / tl::load(y + 1), 5));
        },
        tensor_of(type, {least, 5, least, -7}), tensor_of(type, {-1, 0, 0, 2}), out);
    // The lanes beside those have their values.
    EXPECT_EQ(out.at({3}).to_int(), -3);
    EXPECT_EQ(out.at({7}).to_int(), -1);
    EXPECT_EQ(out.at({15}).to_int(), 5);
  }
}

// LLVM would take the result as poison, and drop all that follows from it.
TEST_P(Arithmetic, AResultThatIsOutOfRangeIsStillSomeValue) {
  const Tensor out = filled(i32, 3, -1);
  run(
      [](const Value& to, const Value& n, const Value& real) {
        tl::store(to, ((n << 40) & 1) + 10 < 20);
        tl::store(to + 1, ((n >> n) & 1) + 10 < 20);
        tl::store(to + 2, (real.to(i32) & 1) + 10 < 20);
      },
      out, 99, 1e30F);
  EXPECT_THAT(values_of(out), ElementsAre(1, 1, 1));
}

TEST(Operators, NegateAndFuse) {
  EXPECT_THAT(result_of([] { return -tl::arange(2); }), ElementsAre(0, -1));
  EXPECT_THAT(result_of([] { return 1 / -tl::arange(2).to(f32); }), ElementsAre(-tl::inf, -1));
  EXPECT_THAT(result_of([] { return ~(tl::arange(2) > 0); }), ElementsAre(1, 0));
  EXPECT_THAT(result_of([] { return tl::multiply_add(tl::arange(2), 2.5, 1); }),
              ElementsAre(1, 3.5));
  EXPECT_THAT(result_of([] { return tl::multiply_add(tl::arange(2), 3, 1); }), ElementsAre(1, 4));
  EXPECT_THAT(result_of([] { return one(f32).bitcast(i32); }), ElementsAre(0x3f800000));
}

TEST(Views, BroadcastAsNumpyDoes) {
  EXPECT_THAT(result_of([] { return tl::expand_dims(tl::arange(2), 1) * 10 + tl::arange(4); }),
              ElementsAre(0, 1, 2, 3, 10, 11, 12, 13));
  EXPECT_THAT(
      result_of([] { return tl::broadcast_to(tl::reshape(tl::arange(2), {2, 1}), {2, 2, 2}); }),
      ElementsAre(0, 0, 1, 1, 0, 0, 1, 1));
}

TEST_P(Arithmetic, TransposesAndReshapesTilesFromMemory) {
  for (const DType type : {boolean, i8, f16, f32, i64}) {
    const Tensor x = tensor_of(type, small_integers(2 * 16 * 32, 1));
    const Tensor out = filled(type, x.numel());
    run(
        [](const Value& from, const Value& to) {
          const Value tile = tl::reshape(tl::load(from + tl::arange(1024)), {2, 16, 32});
          tl::store(to + offsets({64, 16}), tl::reshape(tl::trans(tile), {64, 16}));
        },
        x, out);
    EXPECT_EQ(values_of(out),
              values_of(x.view({2, 16, 32}).transpose(1, 2).contiguous().view({1024})));
  }
}

}  // namespace
}  // namespace gems::test
