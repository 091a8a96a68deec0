#include "tests/stress/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "gems/ops.h"
#include "gems/stream.h"

namespace gems::test {
namespace {

enum class Op { add, mul, sum, amax, softmax, matmul };

/// `matmul` multiplies by the first rows, transposed.
constexpr std::int64_t kFactorRows = 3;

Tensor result_of(Op op, const Tensor& x) {
  switch (op) {
    case Op::add: return add(x, x);
    case Op::mul: return mul(x, x);
    case Op::sum: return sum(x, {1});
    case Op::amax: return amax(x, {1});
    case Op::softmax: return softmax(x);
    default: return matmul(x, x.slice(0, 0, std::min(x.shape()[0], kFactorRows)).transpose(0, 1));
  }
}

template <class T>
std::vector<double> expected_of(Op op, std::span<const T> x, std::size_t columns) {
  std::vector<double> all;
  all.reserve(x.size());
  const std::size_t rows = x.size() / columns;
  for (std::size_t index = 0; index < rows; ++index) {
    const auto row = x.subspan(index * columns, columns);
    const auto total = [&](auto term) {
      double so_far = 0;
      for (std::size_t i = 0; i < columns; ++i) so_far += term(i);
      return so_far;
    };
    if (op == Op::sum) {
      all.push_back(total([&](std::size_t i) { return row[i]; }));
    } else if (op == Op::amax) {
      all.push_back(std::ranges::max(row));
    } else if (op == Op::softmax) {
      const double whole = total([&](std::size_t i) { return std::exp(row[i]); });
      for (const T each : row) all.push_back(std::exp(each) / whole);
    } else if (op == Op::matmul) {
      for (std::size_t other = 0; other < std::min<std::size_t>(rows, kFactorRows); ++other) {
        all.push_back(total([&](std::size_t i) { return row[i] * x[other * columns + i]; }));
      }
    } else {
      for (const T each : row) all.push_back(op == Op::add ? each + each : each * each);
    }
  }
  return all;
}

template <class T>
std::span<T> elements_of(const Tensor& tensor) {
  return {static_cast<T*>(tensor.data()), static_cast<std::size_t>(tensor.numel())};
}

template <class T>
testing::AssertionResult computes_in(DType type, Op op, std::int64_t rows, std::int64_t columns) {
  // Small whole numbers, whose sums are exact. They differ from call to call, so that a stale
  // result, or another thread's, is a wrong one.
  static std::atomic<unsigned> calls = 0;
  unsigned state = calls.fetch_add(1, std::memory_order_relaxed);
  const Tensor x = Tensor::empty({rows, columns}, type);
  for (T& element : elements_of<T>(x)) {
    state = state * 1664525 + 1013904223;
    element = static_cast<T>(state >> 29) - 3;
  }
  const Tensor result = result_of(op, x);
  Stream::current().synchronize();
  const auto is_right = [op](double got, double wanted) {
    return std::abs(got - wanted) <= (op == Op::softmax ? 2e-6 * wanted : 0);
  };
  if (std::ranges::equal(elements_of<T>(result), expected_of<T>(op, elements_of<T>(x), columns),
                         is_right)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "Operator " << static_cast<int>(op) << " is wrong on " << to_string(x);
}

}  // namespace

testing::AssertionResult computes(int kind, std::int64_t rows, std::int64_t columns) {
  const auto op = static_cast<Op>(kind % kOperators);
  return kind % kKinds < kOperators ? computes_in<float>(DType::f32, op, rows, columns)
                                    : computes_in<double>(DType::f64, op, rows, columns);
}

std::string scrambling_ttir(int seed, int steps) {
  std::string text = fmt::format(R"(tt.func @scramble(%cell: !tt.ptr<i32>) {{
    %seed = arith.constant {} : i32
    %x0 = tt.load %cell : !tt.ptr<i32>)",
                                 seed);
  for (int step = 0; step < steps; ++step) {
    text += fmt::format(R"(
    %square{0} = arith.muli %x{0}, %x{0} : i32
    %x{1} = arith.addi %square{0}, %seed : i32)",
                        step, step + 1);
  }
  return text + fmt::format("\ntt.store %cell, %x{} : !tt.ptr<i32>\ntt.return\n}}", steps);
}

testing::AssertionResult scrambles(int seed, int steps) {
  std::uint32_t cell = 3;
  std::uint32_t wanted = cell;
  for (int step = 0; step < steps; ++step) wanted = wanted * wanted + seed;
  CompiledKernel(scrambling_ttir(seed, steps)).launch({}, {Tensor::wrap(&cell, DType::i32, {1})});
  Stream::current().synchronize();
  if (cell == wanted) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "Kernel " << seed << " gave " << cell << ", not " << wanted;
}

Implementation mul_override(int style, const std::shared_ptr<std::atomic<int>>& asked) {
  const bool always_declines = style % 3 == 0;
  const bool passes_on = style % 3 == 1;
  return {.name = fmt::format("style{}", style),
          .vendors = {Device().vendor()},
          .priority = style % 5,
          .declines = [=](const Call& /*call*/) -> Reason {
            asked->fetch_add(1, std::memory_order_relaxed);
            return always_declines ? "it never accepts" : Reason();
          },
          .run =
              [=](const Call& call) {
                if (passes_on || call.type != DType::f32) {
                  call.next();
                  return;
                }
                std::ranges::transform(elements_of<float>(call.tensor(0)),
                                       elements_of<float>(call.tensor(1)),
                                       elements_of<float>(*call.out).begin(), std::multiplies());
              }};
}

}  // namespace gems::test
