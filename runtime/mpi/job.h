#pragma once

#include <mpi.h>

#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include "gems/error.h"

namespace gems::mpi {

/// This process's part in the job: MPI's lifetime, and the ranks' agreement on each collective.
class Job {
 public:
  /// One call's hold on the job. Threads take turns.
  class Turn;

  int rank = 0;
  int size = 1;

 private:
  /// What a rank is about to do, or why it cannot. It travels as bytes.
  struct Intent {
    enum class Kind { call, fail, leave } kind;
    ErrorCode code = ErrorCode::internal;
    char text[504];
  };

  void start(std::string_view op);
  void connect(std::string_view op);
  void check(int status, std::string_view op);
  /// Throws on every rank, unless all make the same `call`.
  void compare(std::string_view op, const Intent& own, std::string_view call);
  void leave();

  std::mutex mutex_;
  bool started_ = false;
  /// Our own, so that no message of the host's is taken for ours.
  MPI_Comm ranks_ = MPI_COMM_NULL;
  /// Why no collective can work any more. Empty while they can.
  std::string broken_;
};

class Job::Turn {
 public:
  /// Under the policy `mpi`, starts MPI if nobody has.
  explicit Turn(std::string_view op);

  const Job* operator->() const { return &job_; }

  /// Runs `prepare`, which has all that can fail on one rank alone. Returns if it did not throw on
  /// any, and all have the same `arguments`.
  void agree(std::string_view arguments, const std::function<void()>& prepare);

  /// Calls a function of MPI on the job's ranks, and throws if it fails.
  void call(auto function, auto... arguments) {
    job_.check(function(arguments..., job_.ranks_), op_);
  }

 private:
  std::string_view op_;
  Job& job_;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace gems::mpi
