#include "tests/stress/fixture.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <latch>
#include <thread>

#include "runtime/core/text.h"

namespace gems::test {

namespace fs = std::filesystem;

Child::Child(const std::function<void()>& body, Exit how) {
  constexpr unsigned kMostSeconds = 600;
  std::fflush(nullptr);
  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (pid_ > 0) return;
  alarm(kMostSeconds);
  EXPECT_NO_THROW(body());
  const int status = testing::Test::HasFailure() ? 1 : 0;
  if (how == Exit::at_once) _exit(status);
  std::exit(status);
}

std::string Child::ending() const {
  int status = 0;
  if (waitpid(pid_, &status, 0) != pid_) return "lost";
  return WIFEXITED(status) ? "exit " + std::to_string(WEXITSTATUS(status))
                           : "signal " + std::to_string(WTERMSIG(status));
}

std::vector<fs::path> Stress::cached(std::string_view part) const {
  std::vector<fs::path> files;
  std::error_code missing;
  for (const fs::path& file : fs::directory_iterator(cache_ / "kernels", missing)) {
    if (file.filename().native().find(part) != std::string::npos) files.push_back(file);
  }
  return files;
}

void on_threads(int count, const std::function<void(int)>& body) {
  std::latch together(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int number = 0; number < count; ++number) {
    threads.emplace_back([&, number] {
      together.arrive_and_wait();
      EXPECT_NO_THROW(body(number));
    });
  }
}

std::vector<pid_t> children() {
  std::vector<pid_t> found;
  for (const fs::path& process : fs::directory_iterator("/proc")) {
    const auto pid = parse_integer(process.filename().native());
    siginfo_t info{};
    if (pid && waitid(P_PID, *pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0) {
      found.push_back(static_cast<pid_t>(*pid));
    }
  }
  return found;
}

void adopt_orphans() { ASSERT_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0); }

int reap_all() {
  int count = 0;
  while (wait(nullptr) > 0) ++count;
  return count;
}

bool unshare_as_any_user(int namespaces) {
  if (unshare(namespaces) == 0) return true;
  const std::string user = fmt::format("{0} {0} 1", geteuid());
  const std::string group = fmt::format("{0} {0} 1", getegid());
  if (unshare(CLONE_NEWUSER | namespaces) != 0) return false;
  std::ofstream("/proc/self/setgroups") << "deny";
  std::ofstream("/proc/self/uid_map") << user;
  std::ofstream("/proc/self/gid_map") << group;
  return true;
}

void pause_briefly() { std::this_thread::sleep_for(std::chrono::microseconds(200)); }

}  // namespace gems::test
