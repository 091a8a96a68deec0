// A fork while other threads are in Gems.

#include <gems/gems.h>

#include <csignal>

#include "tests/stress/busy.h"
#include "tests/stress/mid_compile.h"
#include "tests/stress/workload.h"

namespace gems::test {
namespace {

using Fork = Stress;
using ForkInMidCompile = MidCompile;

/// What the parent's other threads had is never freed here, so this is no place to look for leaks.
Child forked(const std::function<void()>& body) { return Child(body, Child::Exit::at_once); }

TEST_F(Fork, DuringLaunchesAndCompilesHarmsNeitherSide) {
  const ScopedEnv few("GEMS_MAX_LOADED_KERNELS", "4");
  in_new_process([] {
    const Busy busy;
    for (int turn = 0; turn < 40; ++turn) {
      const Child child = forked([&] {
        EXPECT_TRUE(computes_much(0));
        compile_kernel_ahead(scrambling_ttir(1000 + turn));
        const Registration scope = register_implementation("mul", mul_override(turn));
        const StreamScope on_a_stream{Stream()};
        EXPECT_TRUE(computes_much(1));
        EXPECT_TRUE(scrambles(1000 + turn));
        finish_compiling();
      });
      ASSERT_EQ(child.ending(), "exit 0");
    }
  });
}

TEST_F(Fork, DuringTheVeryFirstCallHarmsNeitherSide) {
  const auto first_call = [] { EXPECT_TRUE(computes_much(0)); };
  const ScopedEnv threads("GEMS_NUM_THREADS", "3");
  for (int round = 0; round < 8; ++round) {
    in_new_process([&] {
      const std::jthread caller(first_call);
      std::vector<Child> all;
      for (int turn = 0; turn < 8; ++turn) {
        std::this_thread::sleep_for(std::chrono::microseconds(round * turn * turn * 10));
        all.push_back(forked(first_call));
      }
      for (const Child& child : all) EXPECT_EQ(child.ending(), "exit 0");
    });
  }
}

TEST_F(ForkInMidCompile, LetsTheChildCompileThatVeryKernel) {
  in_new_process([&] {
    Frozen frozen = freeze(/*has_served=*/false);
    EXPECT_EQ(forked([&] { EXPECT_TRUE(scrambles(1, frozen.steps)); }).ending(), "exit 0");
    kill(frozen.compiler, SIGCONT);
    EXPECT_TRUE(frozen.outcome.get());
    EXPECT_THAT(children(), ElementsAre(frozen.compiler));
  });
}

}  // namespace
}  // namespace gems::test
