#include "bench/contest.h"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <optional>
#include <span>
#include <thread>

#include "gems/options.h"

// oneDNN's threads are OpenMP's.
extern "C" void omp_set_num_threads(int threads);

namespace gems::bench {
namespace {

/// What is wrong with the entrant's result. Empty if it is right.
std::string fault_of(const Contest& contest, const Contest::Entrant& entrant) {
  const std::span out(static_cast<float*>(contest.out.data()), contest.expected.size());
  std::ranges::fill(out, NAN);
  entrant.run();
  for (std::size_t i = 0; entrant.is_checked && i < out.size(); ++i) {
    const double right = contest.expected[i];
    if (std::abs(out[i] - right) <= contest.tolerance * std::abs(right) + contest.floor) continue;
    return fmt::format("element {} is {}, not {}", i, out[i], right);
  }
  return {};
}

}  // namespace

void add_contest(const std::string& name, int threads, const std::vector<std::string>& entrants,
                 std::function<Contest()> make) {
  struct Shared {
    std::function<Contest()> make;
    std::optional<Contest> contest;
  };
  const auto shared = std::make_shared<Shared>(Shared{std::move(make)});
  for (std::size_t i = 0; i < entrants.size(); ++i) {
    const auto measure = [=](benchmark::State& state) {
      configure({.threads = threads, .fallback = Fallback::error});
      omp_set_num_threads(threads);
      const Contest& contest =
          shared->contest ? *shared->contest : shared->contest.emplace(shared->make());
      const Contest::Entrant& entrant = contest.entrants.at(i);
      // The threads of the last entrant may still be spinning.
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      if (const std::string fault = fault_of(contest, entrant); !fault.empty()) {
        state.SkipWithError(fault.c_str());
      }
      for ([[maybe_unused]] auto turn : state) entrant.run();
    };
    benchmark::RegisterBenchmark(fmt::format("{}/{}", name, entrants[i]).c_str(), measure)
        ->UseRealTime();
  }
}

}  // namespace gems::bench
