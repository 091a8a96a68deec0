// What a call costs besides its work: dispatch, the first compile, and a whole command.

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "bench/contest.h"
#include "gems/gems.h"

namespace gems::bench {
namespace {

namespace fs = std::filesystem;

fs::path this_program() { return fs::read_symlink("/proc/self/exe"); }

/// Runs a shell command that prints one number.
double number_from(const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): the commands are our own.
  FILE* output = popen(command.c_str(), "r");
  std::array<char, 64> line{};
  const bool printed = output != nullptr && std::fgets(line.data(), line.size(), output) != nullptr;
  if (!output || pclose(output) != 0 || !printed) throw std::runtime_error(command + " failed.");
  return std::stod(line.data());
}

Tensor filled(const Dims& shape, float value) {
  Tensor tensor = Tensor::empty(shape, DType::f32, Device());
  std::fill_n(static_cast<float*>(tensor.data()), tensor.numel(), value);
  return tensor;
}

void add_one_element(benchmark::State& state) {
  const Tensor a = filled({1}, 2);
  const Tensor b = filled({1}, 3);
  const Tensor sum = filled({1}, 0);
  const std::uint64_t before = stats().calls(Route::generic);
  add_out(sum, a, b);
  if (sum.at({0}).to_double() != 5 || stats().calls(Route::generic) != before + 1) {
    state.SkipWithError("the sum or its route is wrong");
  }
  for ([[maybe_unused]] auto turn : state) add_out(sum, a, b);
}

/// No call is like a recent one, so each is checked, routed and planned.
void add_changing_numbers(benchmark::State& state) {
  const Tensor a = filled({1}, 2);
  const Tensor sum = filled({1}, 0);
  double number = 0;
  add_out(sum, a, number);
  if (sum.at({0}).to_double() != 2) state.SkipWithError("the sum is wrong");
  for ([[maybe_unused]] auto turn : state) add_out(sum, a, ++number);
}

void first_softmax(benchmark::State& state, std::int64_t columns) {
  for ([[maybe_unused]] auto turn : state) {
    state.SetIterationTime(number_from(fmt::format(
        R"(cache=$(mktemp -d); trap 'rm -r "$cache"' EXIT; GEMS_CACHE_DIR=$cache '{}' --first-softmax {})",
        this_program().string(), columns)));
  }
}

/// The time includes the start of a shell.
void warm_command(benchmark::State& state) {
  const std::string command =
      fmt::format("'{}' run softmax '{}' >/dev/null",
                  (this_program().parent_path() / "gems").string(), GEMS_SAMPLE_INPUT);
  const std::string plain = command + " 2>&1 && echo 0";
  number_from(plain);
  const double kilobytes = number_from(
      fmt::format("/usr/bin/time --format=%M --output=/dev/fd/3 3>&1 {} 2>&1", command));
  state.counters["MB"] = kilobytes * 1024 / 1e6;
  for ([[maybe_unused]] auto turn : state) number_from(plain);
}

}  // namespace

void add_latency_benchmarks() {
  benchmark::RegisterBenchmark("dispatch/add_one_element/gems", add_one_element)->UseRealTime();
  benchmark::RegisterBenchmark("dispatch/add_changing_number/gems", add_changing_numbers)
      ->UseRealTime();
  for (const std::int64_t columns : {1, 8, 100, 777, 4096, 50'257, 1'000'000}) {
    benchmark::RegisterBenchmark(fmt::format("compile/softmax_2x{}/gems", columns).c_str(),
                                 first_softmax, columns)
        ->UseManualTime()
        ->Iterations(1);
  }
  benchmark::RegisterBenchmark("command/warm_run/gems", warm_command)->UseRealTime();
}

void time_first_softmax(std::int64_t columns) {
  const Tensor x = filled({2, columns}, 1);
  const Tensor y = filled({2, columns}, 0);
  mul_out(y, x, x);  // Starts the compiler.
  const auto start = std::chrono::steady_clock::now();
  softmax_out(y, x);
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
  const double total = y.at({1, columns - 1}).to_double() * static_cast<double>(columns);
  if (stats().kernels_compiled != 2 || std::abs(total - 1) > 1e-6) {
    throw std::runtime_error("The softmax is wrong, or was not compiled.");
  }
  fmt::print("{}\n", spent.count());
}

}  // namespace gems::bench
