#include "tests/stress/busy.h"

#include <gems/gems.h>

#include <array>
#include <cstdio>

#include "tests/stress/fixture.h"
#include "tests/stress/workload.h"

namespace gems::test {
namespace {

/// GoogleTest may have been destroyed by now, so it cannot be told.
void require(const testing::AssertionResult& result) {
  if (result) return;
  std::fprintf(stderr, "%s\n", result.message());
  std::abort();
}

constexpr std::array<void (*)(int turn), 6> kJobs{
    [](int turn) { require(computes_much(turn % 2)); },
    [](int turn) {
      const StreamScope scope{Stream()};
      require(computes_much(turn % 2));
    },
    [](int turn) {
      compile_kernel_ahead(scrambling_ttir(-2 * turn - 1));
      require(scrambles(-2 * turn - 2));
      finish_compiling();
    },
    [](int turn) { require(scrambles(turn % 6)); },
    [](int turn) {
      const Registration scope = register_implementation("mul", mul_override(turn));
      require(computes(1));
    },
    [](int /*turn*/) { std::thread([] { require(computes(0)); }).join(); }};

}  // namespace

Busy::Busy() : unstarted_(kJobs.size()) {
  configure({.threads = 3});
  for (const auto job : kJobs) {
    threads_.emplace_back([this, job](const std::stop_token& stop) {
      for (int turn = 0; !stop.stop_requested(); ++turn) {
        job(turn);
        if (turn == 0) --unstarted_;
        pause_briefly();
      }
    });
  }
  while (unstarted_ > 0) pause_briefly();
}

}  // namespace gems::test
