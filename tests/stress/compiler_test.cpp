// A compiler that is killed, or reaped by the host, and a host that dies before its compiler.

#include <fmt/format.h>
#include <linux/sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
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

/// Runs `body` in a new PID namespace, all of whose processes end with it.
bool succeeds_among_own_processes(const std::function<bool()>& body) {
  return succeeds_in_child([&] {
    return unshare_as_any_user(CLONE_NEWPID) && succeeds_in_child([&] {
             // A namespace's first process is deaf to its alarm, but its parent is not.
             prctl(PR_SET_PDEATHSIG, SIGKILL);
             return body();
           });
  });
}

/// Starts a child with this number, which leads a group as a compiler does, and waits for a signal.
bool start_bystander(pid_t number) {
  clone_args arguments{.exit_signal = SIGCHLD,
                       .set_tid = reinterpret_cast<std::uintptr_t>(&number),
                       .set_tid_size = 1};
  const auto started = syscall(SYS_clone3, &arguments, sizeof arguments);
  if (started == 0) {
    while (true) syscall(SYS_ppoll, nullptr, 0, nullptr, nullptr, 0);
  }
  return started == number && setpgid(number, number) == 0;
}

/// Ends a child, and says whether nothing else had ended or reaped it before.
bool reaps_after(int signal, pid_t child) {
  int status = 0;
  return child > 0 && kill(child, signal) == 0 && waitpid(child, &status, 0) == child &&
         WIFSIGNALED(status) && WTERMSIG(status) == signal;
}

using ReapedCompiler = Stress;

TEST_F(ReapedCompiler, IsNotMistakenForTheChildThatGetsItsNumber) {
  if (!succeeds_among_own_processes([] { return start_bystander(100); })) {
    GTEST_SKIP() << "This system does not let a process choose its children's numbers.";
  }
  const auto host = [&] {
    const auto note = folder_.path() / "number";
    const std::string script =
        fmt::format(R"(echo $$ >'{}'; exec '{}' "$@")", note.string(), compiler_path().string());
    const ScopedEnv noting("GEMS_COMPILER", folder_.script("compiler", script));
    EXPECT_TRUE(scrambles(1));
    const pid_t number = std::stoi(read_file(note));
    EXPECT_TRUE(reaps_after(SIGKILL, number));
    EXPECT_TRUE(start_bystander(number));
    EXPECT_TRUE(scrambles(2));  // It finds the idle compiler gone, and starts another.
    EXPECT_EQ(stats().compiler_starts, 2);
    EXPECT_TRUE(reaps_after(SIGTERM, number));
    return !HasFailure();
  };
  EXPECT_TRUE(succeeds_among_own_processes(host));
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
