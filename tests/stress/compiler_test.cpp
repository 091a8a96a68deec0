// A compiler that is killed, and a host that dies before its compiler.

#include <unistd.h>

#include <csignal>

#include "gems/stats.h"
#include "runtime/core/file.h"
#include "runtime/kernel/compiler_client.h"
#include "tests/stress/mid_compile.h"
#include "tests/stress/workload.h"

namespace gems::test {
namespace {

using KilledCompiler = MidCompile;

TEST_F(KilledCompiler, IsAnErrorWithAReproducerAndTheNextCallWorks) {
  in_new_process([&] {
    Frozen frozen = freeze(/*has_served=*/false);
    const std::size_t entries = cached(".so").size();
    kill(frozen.compiler, SIGKILL);
    frozen.outcome.wait();
    EXPECT_THAT([&] { frozen.outcome.get(); },
                Fails(ErrorCode::compile_failed, "died of signal 9. To reproduce it, run"));
    EXPECT_EQ(read_file(cached(".ttir").at(0)), scrambling_ttir(1, frozen.steps));
    EXPECT_EQ(cached(".so").size(), entries);
    EXPECT_THAT(children(), IsEmpty());
    EXPECT_TRUE(scrambles(1, frozen.steps));
  });
}

TEST_F(KilledCompiler, ThatHasServedBeforeIsReplacedWithinTheCall) {
  in_new_process([&] {
    Frozen frozen = freeze(/*has_served=*/true);
    kill(frozen.compiler, SIGKILL);
    EXPECT_TRUE(frozen.outcome.get());
    EXPECT_THAT(children(), ElementsAre(testing::Ne(frozen.compiler)));
  });
}

TEST_F(KilledCompiler, AtAnyMomentNeverGivesAWrongKernel) {
  in_new_process([] {
    constexpr int kLeastErrors = 10;
    constexpr int kLeastKernels = 10;
    std::atomic<int> errors = 0;
    std::atomic<int> kernels = 0;
    const auto goes_on = [&] { return errors < kLeastErrors || kernels < kLeastKernels; };
    const auto kill_compilers = [&] {
      for (int turn = 0; goes_on(); ++turn) {
        // From before they have started to after they are done, on a machine of any speed.
        std::this_thread::sleep_for(std::chrono::milliseconds(turn / 8 + 1) * (1 << turn % 8));
        for (const pid_t compiler : children()) kill(compiler, SIGKILL);
      }
    };
    const auto compile = [&](int seed) {
      while (goes_on()) {
        try {
          EXPECT_TRUE(scrambles(seed));
          ++kernels;
          seed += 2;
        } catch (const Error& error) {
          EXPECT_THAT(error.what(), HasSubstr("The compiler died of signal 9"));
          ++errors;
        }
      }
    };
    on_threads(5, [&](int number) { number == 0 ? kill_compilers() : compile(number % 2); });
    EXPECT_TRUE(computes(0));
    stop_compilers();
    EXPECT_THAT(children(), IsEmpty());
  });
}

using DeadHost = MidCompile;

TEST_F(DeadHost, TakesItsCompilerAlongInMidCompile) {
  in_new_process([&] {
    adopt_orphans();
    // On a busy machine the compiler may be done before the host has died.
    for (int steps = 1000; steps <= 16'000; steps *= 2) {
      const Child host([&] {
        [[maybe_unused]] const auto outcome = begin(steps);
        raise(SIGKILL);
      });
      EXPECT_EQ(host.ending(), "signal 9");
      EXPECT_EQ(reap_all(), 1);
      if (!has_reached_last_stage()) return;
    }
    ADD_FAILURE() << "The compiler went on to the end.";
  });
}

}  // namespace
}  // namespace gems::test
