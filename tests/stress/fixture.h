// The test program itself never calls Gems. Each scenario runs in processes that it forks, so the
// first calls there really are the first.
#pragma once

#include <sys/types.h>

#include "tests/support/sandbox.h"

namespace gems::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A forked process. One that hangs is ended by SIGALRM.
class Child {
 public:
  /// Whether it runs the exit handlers, and so the sanitizers' search for leaks.
  enum class Exit { orderly, at_once };

  /// It exits with 1 if an expectation in `body` has failed, or `body` throws.
  explicit Child(const std::function<void()>& body, Exit how = Exit::orderly);

  /// Waits for it, and gives the likes of "exit 0" and "signal 9".
  std::string ending() const;

 private:
  pid_t pid_;
};

/// Has an empty cache, and no fallback.
class Stress : public testing::Test {
 protected:
  static void in_new_process(const std::function<void()>& body) {
    EXPECT_EQ(Child(body).ending(), "exit 0");
  }

  /// The files among the cached kernels whose names have `part` in them.
  std::vector<std::filesystem::path> cached(std::string_view part) const;

  const TempDir folder_;
  const std::filesystem::path cache_ = folder_.path() / "cache";

 private:
  ScopedEnv cache_dir_{"GEMS_CACHE_DIR", cache_};
  ScopedEnv strict_{"GEMS_FALLBACK", "error"};
};

/// Runs `body` with each number below `count`, on threads that start together, and waits for them.
void on_threads(int count, const std::function<void(int)>& body);

/// This process's children, also those that have ended and are not reaped.
std::vector<pid_t> children();

/// Has orphans among this process's descendants become its children.
void adopt_orphans();
/// Waits until it has no child left, and says how many there were.
int reap_all();

/// `unshare`, from within a new user namespace if this process lacks the right.
bool unshare_as_any_user(int namespaces);

/// Gives other threads and processes a turn.
void pause_briefly();

}  // namespace gems::test
