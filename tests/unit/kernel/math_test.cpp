// The accuracy of functions, in units in the last place of the exact result.

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "runtime/core/elements.h"
#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

constexpr int kBlock = 256;

template <class T>
constexpr DType kTypeOf = sizeof(T) == 4 ? f32 : f64;

/// Applies one operation of the math dialect to `%x`, since the language does not have them all.
CompiledKernel kernel_for(std::string_view op, DType type) {
  return CompiledKernel(fmt::format(R"(tt.func @apply(%memory: !tt.ptr<{0}>) {{
    %block = arith.constant {1} : i32
    %id = tt.get_program_id x : i32
    %start = arith.muli %id, %block : i32
    %first = tt.addptr %memory, %start : !tt.ptr<{0}>, i32
    %firsts = tt.splat %first : !tt.ptr<{0}> -> tensor<{1}x!tt.ptr<{0}>>
    %i = tt.make_range {{start = 0 : i32, end = {1} : i32}} : tensor<{1}xi32>
    %at = tt.addptr %firsts, %i : tensor<{1}x!tt.ptr<{0}>>, tensor<{1}xi32>
    %x = tt.load %at : tensor<{1}x!tt.ptr<{0}>>
    %y = math.{2} : tensor<{1}x{0}>
    tt.store %at, %y : tensor<{1}x!tt.ptr<{0}>>
    tt.return
  }})",
                                    to_string(type), kBlock, op),
                        Device());
}

/// Every `step`-th f32, and the values at which functions change their ways.
template <class T>
std::vector<T> sweep(std::uint64_t step) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> all;
  for (const T x : std::initializer_list<T>{0, 1, 0.625, 3.92, 88.72283, 88.72284, 103.97, 128, 149,
                                            150, Limits::denorm_min(), Limits::min(), Limits::max(),
                                            Limits::infinity(), Limits::quiet_NaN()}) {
    all.insert(all.end(), {x, -x});
  }
  for (std::uint64_t bits = 0; bits <= UINT32_MAX; bits += step) {
    all.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  }
  all.resize((all.size() / kBlock + 1) * kBlock, 1);
  return all;
}

template <class T, class Wide>
double ulps_between(T got, Wide exact) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(exact) || std::isnan(got))
    return std::isnan(exact) == std::isnan(got) ? 0 : tl::inf;
  if (std::signbit(got) != std::signbit(exact)) return tl::inf;
  if (std::isinf(static_cast<T>(exact))) return std::isinf(got) ? 0 : tl::inf;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return static_cast<double>(std::ldexp(std::fabs(got - exact), Limits::digits - 1 - exponent));
}

template <class T, class Wide>
void expect_within(double bound, const CompiledKernel& kernel, const std::vector<T>& inputs,
                   Wide (*exact)(Wide), std::string_view name) {
  std::vector<T> got = inputs;
  kernel.launch({std::ssize(got) / kBlock},
                {Tensor::wrap(got.data(), kTypeOf<T>, {std::ssize(got)})});
  std::pair<double, T> worst;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double error = ulps_between(got[i], exact(inputs[i]));
    if (error > worst.first) worst = {error, inputs[i]};
  }
  testing::Test::RecordProperty(fmt::format("{} {}", name, to_string(kTypeOf<T>)),
                                fmt::format("{:.2f}", worst.first));
  EXPECT_LE(worst.first, bound) << name << " in " << to_string(kTypeOf<T>) << " at "
                                << worst.second;
}

/// About a million values, or with TEST_EXHAUSTIVE fifty times as many.
std::vector<float> dense_sweep() {
  return sweep<float>(std::getenv("TEST_EXHAUSTIVE") ? 83 : 4099);
}

SUITE_ON_EACH_ARCH(Math, OnEachArch);

TEST_P(Math, InlineFunctionsKeepTheirBounds) {
  const std::vector<float> inputs = dense_sweep();
  const auto check = [&](const std::string& name, double (*exact)(double), double bound) {
    expect_within(bound, kernel_for(name + " %x", f32), inputs, exact, name);
  };
  check("exp", std::exp, 4);
  check("exp2", std::exp2, 4);
  check("log", std::log, 4);
  check("tanh", std::tanh, 4);
  check("erf", std::erf, 6);
  check("sin", std::sin, 1);
  check("cos", std::cos, 1);
}

// There, taking whole quarter turns off the argument leaves only its last bits.
TEST_P(Math, SineAndCosineKeepTheirBoundNearTheirZeros) {
  std::vector<float> inputs;
  for (int quarters = 1; quarters <= 1 << 15; ++quarters) {
    const auto x = static_cast<float>(quarters * std::numbers::pi / 2);
    inputs.insert(inputs.end(), {x, -x, std::nextafter(x, 0.0F), std::nextafter(x, 2 * x)});
  }
  expect_within<float, double>(1, kernel_for("sin %x", f32), inputs, std::sin, "sin");
  expect_within<float, double>(1, kernel_for("cos %x", f32), inputs, std::cos, "cos");
}

// The rounding errors of its two polynomials are largest here, and add up for very few inputs.
TEST_P(Math, ErfKeepsItsBoundForEveryInputNearItsEnd) {
  std::vector<float> inputs(1 << 23);
  auto bits = std::bit_cast<std::uint32_t>(2.0F);
  for (float& x : inputs) x = std::bit_cast<float>(bits++);
  expect_within<float, double>(6, kernel_for("erf %x", f32), inputs, std::erf, "erf");
}

CompiledKernel sigmoid_for(DType type) {
  const auto in_place = [](const tl::Value& x) {
    const tl::Value at = x + tl::program_id(0) * kBlock + tl::arange(kBlock);
    tl::store(at, tl::sigmoid(tl::load(at)));
  };
  return kernel_of(in_place, filled(type, 1));
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

TEST_P(Math, SigmoidAddsLittleToTheErrorOfExp) {
  std::vector<float> inputs = dense_sweep();
  // Below this the result is subnormal, and as in PyTorch it soon becomes 0.
  for (float& x : inputs) x = std::isinf(x) ? x : std::max(x, -87.0F);
  expect_within(5, sigmoid_for(f32), inputs, sigmoid, "sigmoid");
}

TEST(Sigmoid, RoundsOnlyOnceInANarrowType) {
  const Tensor x = tensor_of(f16, numbers(kBlock, [](int i) { return i / 8.0 - 16; }));
  const Numbers given = values_of(x);
  sigmoid_for(f16).launch({}, {x});
  EXPECT_EQ(values_of(x),
            numbers(kBlock, [&](int i) { return round_to(f16, sigmoid(given[i])).to_double(); }));
}

struct Function {
  std::string name;
  long double (*exact)(long double);
  double bound = 1;
};

TEST_P(Math, DoublesAndRarerFunctionsAreAsGoodAsSleef) {
  const std::vector<double> doubles = sweep<double>(1'000'003);
  const std::vector<Function> common{{"exp", std::exp},   {"exp2", std::exp2}, {"log", std::log},
                                     {"tanh", std::tanh}, {"erf", std::erf},   {"sin", std::sin}};
  for (const auto& [name, exact, bound] : common) {
    expect_within(bound, kernel_for(name + " %x", f64), doubles, exact, name);
  }
  const std::vector<float> floats = sweep<float>(1'000'003);
  const std::vector<Function> rare{
      {"log2", std::log2},      {"expm1", std::expm1},
      {"sqrt", std::sqrt, 0.5}, {"rsqrt", [](long double x) { return 1 / std::sqrt(x); }, 1.5},
      {"floor", std::floor, 0}, {"roundeven", std::nearbyint, 0}};
  for (const auto& [name, exact, bound] : rare) {
    expect_within(bound, kernel_for(name + " %x", f32), floats, exact, name);
  }
  expect_within(
      1, kernel_for("atan2 %x, %x", f32), floats, +[](double x) { return std::atan2(x, x); },
      "atan2");
}

}  // namespace
}  // namespace gems::test
