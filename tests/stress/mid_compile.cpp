#include "tests/stress/mid_compile.h"

#include <sys/wait.h>

#include <csignal>

#include "runtime/kernel/compiler_client.h"
#include "tests/stress/workload.h"

namespace gems::test {

namespace fs = std::filesystem;

// On a busy machine the compiler may be done before it is stopped. Then it gets more to do.
MidCompile::Frozen MidCompile::freeze(bool has_served) const {
  for (int steps = 200;; steps *= 2) {
    stop_compilers();
    if (has_served) {
      EXPECT_TRUE(scrambles(-steps));
    }
    auto outcome = begin(steps);
    const pid_t compiler = children().at(0);
    kill(compiler, SIGSTOP);
    siginfo_t info{};
    waitid(P_PID, compiler, &info, WSTOPPED | WNOWAIT);
    if (!has_reached_last_stage()) return {compiler, steps, std::move(outcome)};
    kill(compiler, SIGCONT);
    EXPECT_TRUE(outcome.get());
  }
}

std::future<testing::AssertionResult> MidCompile::begin(int steps) const {
  fs::remove_all(stages_);
  fs::create_directory(stages_);
  auto outcome = std::async(std::launch::async, scrambles, 1, steps);
  const auto is_over = [&] {
    return outcome.wait_for(std::chrono::microseconds(200)) == std::future_status::ready;
  };
  while (fs::is_empty(stages_) && !is_over()) {
  }
  EXPECT_FALSE(fs::is_empty(stages_)) << "No compiler has begun the kernel.";
  return outcome;
}

bool MidCompile::has_reached_last_stage() const {
  return std::ranges::any_of(fs::directory_iterator(stages_),
                             [](const fs::path& file) { return file.extension() == ".s"; });
}

}  // namespace gems::test
