// `exit` with work in flight. The host's status must come through, and no process be left.

#include <gems/gems.h>
#include <unistd.h>

#include <csignal>

#include "tests/stress/busy.h"
#include "tests/stress/mid_compile.h"
#include "tests/stress/workload.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): LeakSanitizer's.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __lsan_do_leak_check();

namespace gems::test {
namespace {

using Exit = Stress;
using ExitInMidCompile = MidCompile;

constexpr int kStatus = 42;

void expect_clean_exit(const std::function<void()>& host) {
  const Child keeper([&] {
    adopt_orphans();
    EXPECT_EQ(Child(host).ending(), "exit " + std::to_string(kStatus));
    reap_all();
  });
  EXPECT_EQ(keeper.ending(), "exit 0");
}

TEST_F(Exit, WhileOtherThreadsLaunchCompileAndUnload) {
  const ScopedEnv few("GEMS_MAX_LOADED_KERNELS", "2");
  for (int round = 0; round < 20; ++round) {
    expect_clean_exit([&] {
      // Now, and so not at the exit. There the search takes the loader's lock before its own, and
      // deadlocks if one thread is in `dlopen` and another in the sanitizer's `pthread_create`.
      if (__lsan_do_leak_check) __lsan_do_leak_check();
      const Busy busy;
      std::this_thread::sleep_for(std::chrono::milliseconds(round));
      std::exit(kStatus);
    });
  }
}

TEST_F(Exit, WithALongQueueOnAStreamAndOfKernelsToCompile) {
  expect_clean_exit([] {
    const Tensor x = full({1 << 20}, 0.0);
    for (int seed = 0; seed < 2000; ++seed) compile_kernel_ahead(scrambling_ttir(seed));
    const StreamScope scope{Stream()};
    for (int turn = 0; turn < 20'000; ++turn) add_out(x, x, 1);
    std::exit(kStatus);
  });
  EXPECT_LT(cached(".so").size(), 2000) << "The exit has waited for every kernel.";
}

TEST_F(Exit, FromWithinWorkOnAStream) {
  expect_clean_exit([] {
    const Registration exits = register_implementation(
        "mul", {.name = "exits", .vendors = {Device().vendor()}, .run = [](const Call& /*call*/) {
                  std::exit(kStatus);
                }});
    const StreamScope scope{Stream()};
    computes(1);
  });
}

// This handler is older than all that Gems makes, and so runs after all of that would have ended.
TEST_F(Exit, LeavesGemsWorkingForTheHostsOwnHandlers) {
  expect_clean_exit([] {
    std::atexit([] {
      compile_kernel_ahead(scrambling_ttir(2));
      finish_compiling();
      const StreamScope scope{Stream()};
      _exit(computes_much(0) && computes_much(4) && scrambles(2) ? kStatus : 1);
    });
    configure({.threads = 3});
    compile_kernel_ahead(scrambling_ttir(1));
    EXPECT_TRUE(computes_much(0));
  });
}

TEST_F(ExitInMidCompile, DoesNotWaitForACompilerThatHangs) {
  in_new_process([&] {
    adopt_orphans();
    const Child host([&] {
      const Frozen frozen = freeze(/*has_served=*/false);
      compile_kernel_ahead(scrambling_ttir(1, frozen.steps));
      std::exit(kStatus);
    });
    EXPECT_EQ(host.ending(), "exit " + std::to_string(kStatus));
    for (const pid_t compiler : children()) kill(compiler, SIGCONT);
    EXPECT_EQ(reap_all(), 1);
  });
}

}  // namespace
}  // namespace gems::test
