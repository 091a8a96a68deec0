// gems-compiler as a child process, and scripts that stand in for one that misbehaves.

#include <fmt/format.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "runtime/core/file.h"
#include "runtime/core/settings.h"
#include "runtime/kernel/compiler_client.h"
#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

/// Waits for the process to be gone, or a zombie that is someone else's to reap.
bool ends(pid_t pid) {
  for (int tries = 0; tries < 6000; ++tries) {
    std::string status;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), status);
    if (status.empty() || status.find(") Z ") != std::string::npos) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

bool has_children() { return waitpid(-1, nullptr, WNOHANG) >= 0; }

class CompilerProcess : public WithEmptyCaches {
 protected:
  /// The script can note a process with `note PID`, and notes itself.
  void use_script(std::string_view body) {
    const std::string prelude =
        fmt::format("note() {{ echo $1 >>'{}'; }}\nnote $$\n", notes_.string());
    compiler_.emplace("GEMS_COMPILER", folder_.script("compiler", prelude + std::string(body)));
  }
  void use_real_compiler(std::string_view first = "") {
    use_script(fmt::format("{}\nexec '{}' \"$@\"", first, real_.string()));
  }

  /// A command that sends a message of one field.
  std::string saying(std::string_view text) {
    const auto framed = [](std::string_view bytes) {
      return static_cast<char>(bytes.size()) + std::string(3, '\0') + std::string(bytes);
    };
    return fmt::format("cat '{}' >&0\n", folder_.write(text, framed(framed(text))).string());
  }

  std::vector<pid_t> noted() const {
    std::ifstream file(notes_);
    return {std::istream_iterator<pid_t>(file), {}};
  }

  /// Checks what every failure of the compiler must leave behind, and gives its message.
  std::string failure() {
    std::string message;
    try {
      loads_and_runs(1);
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::compile_failed);
      message = error.what();
    }
    for (const pid_t pid : noted()) EXPECT_TRUE(ends(pid));
    EXPECT_FALSE(has_children());
    return message;
  }

  void expect_reproducer_in(const std::string& message) {
    const fs::path file = files_in(cache_ / "kernels").at(0);
    EXPECT_EQ(read_file(file), ttir_storing(1));
    EXPECT_THAT(message,
                HasSubstr(fmt::format("--target cpu:{} '{}'", Device().arch(), file.string())));
  }

 private:
  fs::path real_ = settings().compiler.empty()
                       ? fs::canonical("/proc/self/exe").parent_path() / "../bin/gems-compiler"
                       : settings().compiler;
  fs::path notes_ = folder_.path() / "processes";
  std::optional<ScopedEnv> compiler_;
};

TEST_F(CompilerProcess, OneServesManyKernelsAndRefusals) {
  EXPECT_TRUE(loads_and_runs(1));
  EXPECT_THROW(CompiledKernel("no kernel", Device()), Error);
  EXPECT_TRUE(loads_and_runs(2));
  EXPECT_EQ(counted(&Stats::compiler_starts), 1);
  stop_compilers();
  EXPECT_FALSE(has_children());
}

TEST_F(CompilerProcess, ItsDeathIsReportedWithItsLastWords) {
  use_script(saying(compiler_identity()) +
             "head -c 1 >/dev/null; echo 'LLVM ERROR: no' >&2; kill -TERM $$");
  const std::string message = failure();
  EXPECT_THAT(message, HasSubstr("died of signal 15, saying \"LLVM ERROR: no\""));
  expect_reproducer_in(message);
}

TEST_F(CompilerProcess, OneThatCannotGetGoingIsReported) {
  use_script("echo 'libz.so.1: not found' >&2; exit 127");
  EXPECT_THAT(failure(), HasSubstr("exited with 127, saying \"libz.so.1: not found\""));
}

TEST_F(CompilerProcess, OneThatHangsIsEndedWithItsChildren) {
  use_script("trap '' TERM; sleep 600 & note $!; wait");
  // On a busy machine, the script may need longer to get as far as its child.
  for (int limit = 100; noted().size() < 2; limit *= 2) {
    const ScopedEnv timeout("GEMS_COMPILE_TIMEOUT_MS", std::to_string(limit));
    const std::string message = failure();
    ASSERT_THAT(message, HasSubstr(fmt::format("timed out after {} ms", limit)));
    expect_reproducer_in(message);
  }
}

TEST_F(CompilerProcess, OneFromAnotherBuildIsRefused) {
  use_script(saying("another") + "exec sleep 600");
  EXPECT_THAT(failure(), HasSubstr("is not from the same build as libgems"));
}

TEST_F(CompilerProcess, OneThatTalksNonsenseIsNotAskedAgain) {
  use_script(saying(compiler_identity()) + "head -c 1 >/dev/null\n" + saying("nonsense") +
             "exec sleep 600");
  const std::string message = failure();
  EXPECT_THAT(message, HasSubstr("gave a malformed answer"));
  expect_reproducer_in(message);
}

TEST_F(CompilerProcess, OneThatIsMissingOrNoProgramIsNamed) {
  const ScopedEnv compiler("GEMS_COMPILER", folder_.path() / "plain");
  EXPECT_THAT([] { loads_and_runs(1); }, Fails(ErrorCode::unavailable, "there is no compiler at"));
  folder_.write("plain", "");
  EXPECT_THAT(failure(), HasSubstr("Cannot start"));
}

TEST_F(CompilerProcess, OneThatIsKilledWhileIdleIsReplaced) {
  use_real_compiler();
  ASSERT_TRUE(loads_and_runs(1));
  kill(noted().at(0), SIGKILL);
  ASSERT_TRUE(ends(noted().at(0)));
  EXPECT_TRUE(loads_and_runs(2));
  EXPECT_EQ(noted().size(), 2);
  stop_compilers();
  EXPECT_FALSE(has_children());
}

TEST_F(CompilerProcess, AForkedChildStartsItsOwnWhichEndsWithIt) {
  use_real_compiler();
  ASSERT_TRUE(loads_and_runs(1));
  EXPECT_TRUE(succeeds_in_child([] { return loads_and_runs(2); }));
  EXPECT_TRUE(ends(noted().at(1)));
  EXPECT_TRUE(loads_and_runs(3));
  EXPECT_EQ(noted().size(), 2);
}

TEST_F(CompilerProcess, AForkedChildDoesNotWaitForWhatItsParentIsCompiling) {
  const fs::path gate = folder_.path() / "gate";
  // Only the first compiler makes the folder, and so waits for it to go.
  use_real_compiler(fmt::format("if mkdir '{0}'; then while [ -d '{0}' ]; do sleep 0.01; done; fi",
                                gate.string()));
  const std::jthread compiling([] { EXPECT_TRUE(loads_and_runs(1)); });
  while (!fs::exists(gate)) std::this_thread::yield();
  EXPECT_TRUE(succeeds_in_child([] { return loads_and_runs(1); }));
  fs::remove(gate);
}

TEST_F(CompilerProcess, WorksForAHostThatIgnoresChildrenAndHasNoStreams) {
  EXPECT_TRUE(succeeds_in_child([] {
    signal(SIGCHLD, SIG_IGN);
    for (const int stream : {0, 1, 2}) close(stream);
    const bool first = loads_and_runs(1);
    stop_compilers();
    return first && loads_and_runs(2);
  }));
}

TEST_F(CompilerProcess, LeavesSignalsAsTheyWere) {
  const auto signals = [] {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    std::vector<std::pair<sighandler_t, int>> all;
    for (int number = 1; number <= SIGSYS; ++number) {
      struct sigaction action{};
      sigaction(number, nullptr, &action);
      all.emplace_back(action.sa_handler, sigismember(&blocked, number));
    }
    return all;
  };
  const auto before = signals();
  ASSERT_TRUE(loads_and_runs(1));
  EXPECT_EQ(signals(), before);
}

}  // namespace
}  // namespace gems::test
