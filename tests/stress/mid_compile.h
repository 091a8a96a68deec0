// Compiles that are caught in the middle. `GEMS_DUMP` shows how far each has come.
#pragma once

#include <future>

#include "tests/stress/fixture.h"

namespace gems::test {

class MidCompile : public Stress {
 protected:
  struct Frozen {
    pid_t compiler;
    /// Of the scrambling kernel with the seed 1.
    int steps;
    /// Whether it runs right, from the thread that is waiting for it.
    std::future<testing::AssertionResult> outcome;
  };

  /// Stops a compiler with SIGSTOP between a kernel's first stage and its last. `has_served` is
  /// whether it has compiled another before.
  Frozen freeze(bool has_served) const;

  /// Starts that kernel on another thread, and returns once the compiler has begun it.
  std::future<testing::AssertionResult> begin(int steps) const;
  bool has_reached_last_stage() const;

 private:
  const std::filesystem::path stages_ = folder_.path() / "stages";
  ScopedEnv dump_{"GEMS_DUMP", stages_};
};

}  // namespace gems::test
