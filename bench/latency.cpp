// What a call costs besides its work: detection, dispatch, prepared launches, compiling, and a
// whole command.

#include <benchmark/benchmark.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "bench/latency.h"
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

void add_one_element(benchmark::State& state, Route route) {
  const Tensor a = filled({1}, 2);
  const Tensor b = filled({1}, 3);
  const Tensor sum = filled({1}, 0);
  const std::uint64_t before = stats().calls(route);
  add_out(sum, a, b);
  if (sum.at({0}).to_double() != 5 || stats().calls(route) != before + 1) {
    state.SkipWithError("the sum or its route is wrong");
  }
  for ([[maybe_unused]] auto turn : state) add_out(sum, a, b);
}

void add_kernel(const tl::Ptr& x, const tl::Ptr& y, const tl::Ptr& sum, const tl::Value& alpha,
                const tl::Index& n) {
  constexpr int kBlock = 4096;
  const tl::Value i = tl::program_id(0).to(tl::i64) * kBlock + tl::arange(kBlock);
  tl::store(sum + i, tl::load(x + i, i < n) + alpha * tl::load(y + i, i < n), i < n);
}

/// Three elements, in lines of their own.
struct Sum {
  const Tensor a = filled({1}, 2);
  const Tensor b = filled({1}, 3);
  const Tensor out = filled({1}, 0);

  void time(benchmark::State& state, const auto& add) const {
    add();
    if (out.at({0}).to_double() != 5) state.SkipWithError("the sum is wrong");
    for ([[maybe_unused]] auto turn : state) add();
  }
};

/// The same work with no operator and no registry: what those add is the difference.
void add_by_bare_kernel(benchmark::State& state) {
  const Sum sum;
  const tl::Kernel kernel("add", add_kernel, tl::Overlap::lanewise);
  sum.time(state, [&] { kernel.launch({1}, sum.a, sum.b, sum.out, 1.0F, 1); });
}

/// The floor under a prepared launch: the kernel's own code, as its shared object exports it.
void add_by_compiled_function(benchmark::State& state) {
  const Sum sum;
  const std::string ttir =
      tl::Kernel("add", add_kernel, tl::Overlap::lanewise).ttir(sum.a, sum.b, sum.out, 1.0F, 1);
  const fs::path file = fs::temp_directory_path() / fmt::format("gems-bench-{}.so", getpid());
  std::ofstream(file, std::ios::binary) << compile(ttir, "cpu");
  const std::unique_ptr<void, int (*)(void*)> library(dlopen(file.c_str(), RTLD_NOW), dlclose);
  fs::remove(file);
  using Program =
      void (*)(const std::uint64_t* arguments, const std::int32_t* place, void* scratch);
  const auto program =
      reinterpret_cast<Program>(library ? dlsym(library.get(), "gems_kernel_add") : nullptr);
  if (!program) {
    state.SkipWithError("the kernel's code cannot be loaded");
    return;
  }
  const auto address = [](const Tensor& x) { return reinterpret_cast<std::uintptr_t>(x.data()); };
  const std::array<std::uint64_t, 5> arguments{address(sum.a), address(sum.b), address(sum.out),
                                               std::bit_cast<std::uint32_t>(1.0F), 1};
  const std::array place{0, 0, 0, 1, 1, 1};
  const Tensor scratch = filled({1 << 16}, 0);
  sum.time(state, [&] { program(arguments.data(), place.data(), scratch.data()); });
}

enum class Prepared { ttir, kernel, call };

void add_prepared(benchmark::State& state, Prepared kind, bool gives_addresses) {
  const Sum sum;
  const Sum other;
  const auto& [a, b, out] = gives_addresses ? other : sum;
  const tl::Kernel kernel("add", add_kernel, tl::Overlap::lanewise);
  PreparedLaunch prepared = kind == Prepared::call ? prepare_call("add", {a, b, arg("out", out)})
                            : kind == Prepared::kernel
                                ? kernel.prepare({1}, a, b, out, 1.0F, 1)
                                : CompiledKernel(kernel.ttir(a, b, out, 1.0F, 1), Device())
                                      .prepare({1}, {a, b, out, 1.0F, 1});
  if (gives_addresses) {
    sum.time(state, [&] { prepared.launch({sum.a.data(), sum.b.data(), sum.out.data()}); });
  } else {
    sum.time(state, [&] { prepared.launch(); });
  }
}

void scale_kernel(const tl::Ptr& x, tl::Const<int> factor) {
  const tl::Value place = x + tl::arange(1024);
  tl::store(place, tl::tanh(tl::load(place)) * factor);
}

/// Sixteen kernels that no cache has, until all are loaded.
void compile_sixteen(benchmark::State& state, bool is_ahead) {
  constexpr int kCount = 16;
  const Tensor x = filled({1024}, 0);
  std::random_device chance;
  for ([[maybe_unused]] auto turn : state) {
    const std::uint64_t before = stats().kernels_compiled;
    for (int i = 0; i < kCount; ++i) {
      const auto factor = static_cast<int>(chance() % (1 << 24));
      const std::string ttir = tl::Kernel("scale", scale_kernel).ttir(x, factor);
      if (is_ahead) {
        compile_kernel_ahead(ttir, Device());
      } else {
        benchmark::DoNotOptimize(CompiledKernel(ttir, Device()));
      }
    }
    finish_compiling();
    if (stats().kernels_compiled < before + kCount - 1) state.SkipWithError("they were cached");
  }
}

/// With a predicate that is asked on every call, and a native function that is one instruction.
void add_with_override(benchmark::State& state, const char* reason) {
  const auto element = [](const Tensor& tensor) -> float& {
    return *static_cast<float*>(tensor.data());
  };
  const Registration registration = register_implementation(
      "add", {.name = "add.native",
              .vendors = {"cpu"},
              .declines = [=](const Call&) { return reason; },
              .run =
                  [=](const Call& call) {
                    element(*call.out) = element(call.tensor(0)) + element(call.tensor(1));
                  }});
  add_one_element(state, reason ? Route::generic : Route::vendor);
}

/// In a new process, with no tool on `PATH`. It includes reading the records.
void first_detection(benchmark::State& state) {
  for ([[maybe_unused]] auto turn : state) {
    state.SetIterationTime(number_from(fmt::format(
        "GEMS_VENDOR= PATH=/nonexistent '{}' --first-detection", this_program().string())));
  }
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
  benchmark::RegisterBenchmark("dispatch/add_one_element", add_one_element, Route::generic)
      ->UseRealTime();
  benchmark::RegisterBenchmark("dispatch/add_by_bare_kernel", add_by_bare_kernel)->UseRealTime();
  benchmark::RegisterBenchmark("dispatch/add_by_override", add_with_override, nullptr)
      ->UseRealTime();
  benchmark::RegisterBenchmark("dispatch/add_past_override", add_with_override, "it is idle")
      ->UseRealTime();
  benchmark::RegisterBenchmark("prepared/compiled_function", add_by_compiled_function)
      ->UseRealTime();
  for (const auto& [name, kind] : {std::pair("ttir", Prepared::ttir),
                                   {"kernel", Prepared::kernel},
                                   {"operator", Prepared::call}}) {
    for (const bool gives_addresses : {false, true}) {
      const char* more = gives_addresses ? "_new_addresses" : "";
      benchmark::RegisterBenchmark(fmt::format("prepared/{}{}", name, more).c_str(), add_prepared,
                                   kind, gives_addresses)
          ->UseRealTime();
    }
  }
  for (const bool is_ahead : {false, true}) {
    benchmark::RegisterBenchmark(
        is_ahead ? "compile/16_kernels_ahead" : "compile/16_kernels_in_turn", compile_sixteen,
        is_ahead)
        ->UseRealTime()
        ->Iterations(1);
  }
  benchmark::RegisterBenchmark("detect/no_accelerator", first_detection)
      ->UseManualTime()
      ->Iterations(1);
  benchmark::RegisterBenchmark("dispatch/add_changing_number", add_changing_numbers)->UseRealTime();
  for (const std::int64_t columns : {1, 8, 100, 777, 4096, 50'257, 1'000'000}) {
    benchmark::RegisterBenchmark(fmt::format("compile/softmax_2x{}", columns).c_str(),
                                 first_softmax, columns)
        ->UseManualTime()
        ->Iterations(1);
  }
  benchmark::RegisterBenchmark("command/warm_run", warm_command)->UseRealTime();
}

void time_first_detection() {
  const auto start = std::chrono::steady_clock::now();
  const DeviceDetector& detector = DeviceDetector::instance();
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
  if (detector.detection().source != DetectionSource::by_default) {
    throw std::runtime_error("This machine has an accelerator, so detection ends early.");
  }
  fmt::print("{}\n", spent.count());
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
