#include "runtime/device/run_commands.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <deque>
#include <optional>

#include "runtime/core/file.h"
#include "runtime/core/fork.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/process.h"

namespace gems {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Ending = CommandResult::Ending;

/// How long killed processes get to vanish. One that is stuck in a driver never does.
constexpr auto kGrace = 250ms;

/// The wait status of a process that someone else has reaped. Linux keeps it from release 6.15 on.
std::optional<int> reaped_status(const Descriptor& pidfd) {
  constexpr std::uint64_t kInfoExit = 1 << 3;
  struct PidfdInfo {  // `pidfd_info`, which older headers lack.
    std::uint64_t mask = kInfoExit;
    std::array<std::uint32_t, 13> ids{};
    std::int32_t exit_code = 0;
  } info;
  const bool answered = ioctl(pidfd.get(), _IOWR(0xFF, 11, PidfdInfo), &info) == 0;
  return answered && (info.mask & kInfoExit) != 0 ? std::optional(info.exit_code) : std::nullopt;
}

/// One command, from its start until its processes are gone.
class Child {
 public:
  explicit Child(const Command& command) {
    if (const int error = start(command)) {
      result_ = {.ending = Ending::not_started, .code = error};
      pipe_ = Descriptor();
      pid_ = 0;
    }
  }
  Child(const Child&) = delete;
  ~Child() { cut_short(Ending::timed_out); }

  /// The descriptor to wait on, or -1 once the output has ended.
  int pipe() const { return pipe_.get(); }
  bool over() const { return pid_ == 0; }
  CommandResult take_result() { return std::move(result_); }

  /// Takes in what has happened, without blocking.
  void advance() {
    if (pipe_) read_some();
    if (!pipe_ && !over() && has_ended()) reap();
  }

  void cut_short(Ending why) {
    if (over() || cut_) return;
    cut_ = true;
    result_.ending = why;
    kill(-pid_, SIGKILL);
  }

 private:
  int start(const Command& command) {
    // A fork on another thread would keep the write end open, and so hide the end of the output.
    struct Spawning : ForkSafeMutex {};
    const std::scoped_lock lock(immortal<Spawning>());
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return errno;
    pipe_ = Descriptor(ends[0]);
    const Descriptor write_end(ends[1]);
    fcntl(pipe_.get(), F_SETFL, O_NONBLOCK);
    if (const int error = spawn(command, {.output = write_end.get()}, pid_)) return error;
    pidfd_ = Descriptor(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
    return 0;
  }

  void read_some() {
    std::array<char, 16384> chunk;
    const ssize_t count = read(pipe_.get(), chunk.data(), chunk.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count <= 0) {
      pipe_ = Descriptor();
    } else if (result_.output.size() + count > kMaxCommandOutput) {
      cut_short(Ending::flooded);
    } else {
      result_.output.append(chunk.data(), count);
    }
  }

  /// Leaves the process unreaped, which keeps its group's number from being used again.
  bool has_ended() const {
    siginfo_t info{};
    return waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
  }

  void reap() {
    kill(-pid_, SIGKILL);  // Whatever it left running.
    int waited = 0;
    const auto status = waitpid(pid_, &waited, WNOHANG) > 0 ? waited : reaped_status(pidfd_);
    pid_ = 0;
    if (cut_) return;
    if (!status) {
      result_.ending = Ending::status_lost;
    } else if (WIFEXITED(*status)) {
      result_.ending = Ending::exited;
      result_.code = WEXITSTATUS(*status);
    } else {
      result_.ending = Ending::signalled;
      result_.code = WTERMSIG(*status);
    }
  }

  pid_t pid_ = 0;
  Descriptor pidfd_;
  Descriptor pipe_;
  bool cut_ = false;
  CommandResult result_;
};

void wait_for_all(std::deque<Child>& children, Clock::time_point deadline) {
  while (true) {
    auto pause = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    std::vector<pollfd> pipes;
    for (Child& child : children) {
      child.advance();
      if (child.over()) continue;
      pipes.push_back({.fd = child.pipe(), .events = POLLIN});
      // Not every kernel has pidfds, and SIGCHLD is the host's, so an exit must be looked for.
      if (child.pipe() < 0) pause = std::min(pause, 1ms);
    }
    if (pipes.empty() || pause <= 0ms) return;
    poll(pipes.data(), pipes.size(), static_cast<int>(pause.count()));
  }
}

}  // namespace

std::vector<CommandResult> run_commands(std::span<const Command> commands,
                                        std::chrono::milliseconds timeout) {
  const auto deadline = Clock::now() + timeout;
  std::deque<Child> children(commands.begin(), commands.end());
  wait_for_all(children, deadline);
  for (Child& child : children) child.cut_short(Ending::timed_out);
  wait_for_all(children, Clock::now() + kGrace);

  std::vector<CommandResult> results;
  results.reserve(children.size());
  for (Child& child : children) results.push_back(child.take_result());
  return results;
}

}  // namespace gems
