// Gems against oneDNN. Both get the same plain row-major memory, and write into a given tensor.
// oneDNN's primitive is made beforehand; Gems' time holds its checks and its routing.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>
#include <oneapi/dnnl/dnnl.hpp>
#include <random>
#include <span>

#include "bench/contest.h"
#include "gems/ops.h"

static_assert(DNNL_VERSION_MAJOR * 100 + DNNL_VERSION_MINOR >= 310, "oneDNN must be 3.10 or later");

namespace gems::bench {
namespace {

constexpr auto kInference = dnnl::prop_kind::forward_inference;
constexpr double kEps = 1e-5;

std::span<float> elements(const Tensor& tensor) {
  return {static_cast<float*>(tensor.data()), static_cast<std::size_t>(tensor.numel())};
}

Tensor random_tensor(const Dims& shape) {
  static std::mt19937 generator(1);  // NOLINT(bugprone-random-generator-seed): runs must agree.
  Tensor tensor = Tensor::empty(shape, DType::f32, Device());
  std::normal_distribution<float> normal;
  std::ranges::generate(elements(tensor), [&] { return normal(generator); });
  return tensor;
}

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

dnnl::memory::desc layout_of(const Tensor& tensor) {
  return {{tensor.shape().begin(), tensor.shape().end()},
          dnnl::memory::data_type::f32,
          dnnl::memory::dims(tensor.strides().begin(), tensor.strides().end())};
}

Run onednn(const dnnl::primitive& primitive, const std::vector<std::pair<int, Tensor>>& tensors) {
  std::unordered_map<int, dnnl::memory> arguments;
  for (const auto& [role, tensor] : tensors) {
    arguments.emplace(role, dnnl::memory(layout_of(tensor), engine(), tensor.data()));
  }
  return [primitive, arguments, stream = dnnl::stream(engine())]() mutable {
    primitive.execute(stream, arguments);
    stream.wait();
  };
}

/// An operator from `x` to `y`, which `plain` does in place on one row.
Contest row_contest(const Tensor& x, const Tensor& y, Run ours, Run theirs,
                    const std::function<void(std::span<double>)>& plain) {
  std::vector<double> expected(elements(x).begin(), elements(x).end());
  const std::int64_t columns = x.shape().back();
  for (std::int64_t row = 0; row < x.numel(); row += columns) {
    plain(std::span(expected).subspan(row, columns));
  }
  const Run copy = [=] { std::memcpy(y.data(), x.data(), elements(x).size_bytes()); };
  return {.entrants = {{std::move(ours)}, {std::move(theirs)}, {copy, false}},
          .out = y,
          .expected = std::move(expected),
          .tolerance = 1e-5,
          .floor = 2e-6};
}

Contest softmax_contest(const Tensor& x, const Tensor& y) {
  const dnnl::softmax_forward peer({engine(), kInference, dnnl::algorithm::softmax_accurate,
                                    layout_of(x), layout_of(y), 1});
  Contest contest = row_contest(
      x, y, [=] { softmax_out(y, x); }, onednn(peer, {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}}),
      [](std::span<double> row) {
        for (double& value : row) value = std::exp(value);
        const double total = std::reduce(row.begin(), row.end());
        for (double& value : row) value /= total;
      });
  contest.floor = 0;
  return contest;
}

Contest layer_norm_contest(const Tensor& x, const Tensor& y) {
  const Dims shape{x.shape().back()};
  const Tensor weight = random_tensor(shape);
  const Tensor bias = random_tensor(shape);
  const dnnl::layer_normalization_forward peer(
      {engine(), kInference, layout_of(x), layout_of(y), static_cast<float>(kEps),
       dnnl::normalization_flags::use_scale | dnnl::normalization_flags::use_shift});
  return row_contest(
      x, y, [=] { layer_norm_out(y, x, shape, weight, bias, kEps); },
      onednn(peer,
             {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}, {DNNL_ARG_SCALE, weight}, {DNNL_ARG_SHIFT, bias}}),
      [=](std::span<double> row) {
        const auto count = static_cast<double>(row.size());
        const double mean = std::reduce(row.begin(), row.end()) / count;
        for (double& value : row) value -= mean;
        const double variance = std::inner_product(row.begin(), row.end(), row.begin(), 0.0) / count;
        for (std::size_t i = 0; i < row.size(); ++i) {
          row[i] = row[i] / std::sqrt(variance + kEps) * elements(weight)[i] + elements(bias)[i];
        }
      });
}

Contest gelu_contest(bool by_tanh, const Tensor& x, const Tensor& y) {
  using dnnl::algorithm;
  const dnnl::eltwise_forward peer(
      {engine(), kInference, by_tanh ? algorithm::eltwise_gelu_tanh : algorithm::eltwise_gelu_erf,
       layout_of(x), layout_of(y)});
  return row_contest(
      x, y, [=] { gelu_out(y, x, by_tanh ? "tanh" : "none"); },
      onednn(peer, {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}}),
      [=](std::span<double> row) {
        for (double& v : row) {
          const double inner = std::sqrt(2 / std::numbers::pi) * (v + 0.044715 * v * v * v);
          v *= (1 + (by_tanh ? std::tanh(inner) : std::erf(v / std::numbers::sqrt2))) / 2;
        }
      });
}

Contest matmul_contest(std::int64_t m, std::int64_t n, std::int64_t k, bool transposed) {
  const Tensor a = random_tensor({m, k});
  const Tensor b = transposed ? random_tensor({n, k}).transpose(0, 1) : random_tensor({k, n});
  const Tensor c = random_tensor({m, n});
  const dnnl::matmul peer({engine(), layout_of(a), layout_of(b), layout_of(c)});

  std::vector<double> expected(m * n);
  const Tensor row_major = b.contiguous();
  const std::span<const float> right = elements(row_major);
  for (std::int64_t i = 0; i < m; ++i) {
    for (std::int64_t p = 0; p < k; ++p) {
      const double left = elements(a)[i * k + p];
      for (std::int64_t j = 0; j < n; ++j) expected[i * n + j] += left * right[p * n + j];
    }
  }
  return {.entrants = {{[=] { matmul_out(c, a, b); }},
                       {onednn(peer, {{DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}, {DNNL_ARG_DST, c}})}},
          .out = c,
          .expected = std::move(expected),
          .floor = 5e-7 * static_cast<double>(k)};
}

}  // namespace

void add_operator_contests() {
  using Maker = std::function<Contest(const Tensor& x, const Tensor& y)>;
  const std::vector<std::pair<std::string, Maker>> by_rows{
      {"softmax", softmax_contest},
      {"layer_norm", layer_norm_contest},
      {"gelu", std::bind_front(gelu_contest, false)},
      {"gelu_tanh", std::bind_front(gelu_contest, true)}};
  for (const int threads : {1, 2}) {
    const auto name = [&](std::string_view op, std::string_view shape) {
      return fmt::format("{}/{}/threads:{}", op, shape, threads);
    };
    for (const auto& entry : by_rows) {
      for (const Dims& shape : {Dims{64, 1024}, Dims{4096, 1024}, Dims{1000, 777}}) {
        add_contest(name(entry.first, fmt::format("{}", fmt::join(shape, "x"))), threads,
                    {"gems", "onednn", "memcpy"},
                    [=] { return entry.second(random_tensor(shape), random_tensor(shape)); });
      }
    }
    add_contest(name("matmul", "1024x1024x1024"), threads, {"gems", "onednn"},
                [] { return matmul_contest(1024, 1024, 1024, false); });
    add_contest(name("matmul_bt", "128x3072x768"), threads, {"gems", "onednn"},
                [] { return matmul_contest(128, 3072, 768, true); });
  }
}

}  // namespace gems::bench
