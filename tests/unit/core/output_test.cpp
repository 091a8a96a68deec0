// The log and files, where they could harm the host.

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "runtime/core/file.h"
#include "runtime/core/log.h"
#include "tests/support/sandbox.h"

namespace gems::test {
namespace {

TEST(Log, RemembersOnlySoManyWarnings) {
  const CapturedLog log;
  for (int topic = 0; topic < 5000; ++topic) warn_once(std::to_string(topic), "Take care.");
  ASSERT_EQ(log.messages().size(), 1025);
  EXPECT_EQ(log.messages().back(), "[log] After 1024 warnings, no more are given.");
}

TEST(Log, ToAClosedPipeRaisesNoSignal) {
  EXPECT_TRUE(succeeds_in_child([] {
    std::signal(SIGPIPE, SIG_DFL);
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0 || close(ends[0]) != 0 || dup2(ends[1], STDERR_FILENO) < 0) {
      return false;
    }
    log(LogLevel::error, "No one hears this.");
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    return sigismember(&blocked, SIGPIPE) == 0;
  }));
}

TEST(File, PastTheLimitOnSizesIsAnErrorAndNoSignal) {
  const TempDir folder;
  const auto file = folder.write("file", "old");
  EXPECT_TRUE(succeeds_in_child([&] {
    std::signal(SIGXFSZ, SIG_DFL);
    const rlimit limit{100, 100};
    setrlimit(RLIMIT_FSIZE, &limit);
    const std::string bytes(1000, 'x');
    const auto too_large = Fails(ErrorCode::io, "File too large");
    return testing::Value([&] { replace_file(file, {bytes}); }, too_large) &&
           testing::Value([&] { memory_file(bytes); }, too_large);
  }));
  EXPECT_EQ(read_file(file), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace gems::test
