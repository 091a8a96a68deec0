#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace gems {

/// A program's absolute path, and then its arguments.
using Command = std::vector<std::string>;

/// A command that prints more bytes than this is killed.
inline constexpr std::size_t kMaxCommandOutput = 1 << 20;

struct CommandResult {
  enum class Ending {
    not_started,  ///< `code` is the `errno`.
    exited,       ///< `code` is the exit status.
    signalled,    ///< `code` is the signal.
    status_lost,  ///< It ended, but the host ignores SIGCHLD or reaps children itself.
    timed_out,
    flooded,  ///< It passed `kMaxCommandOutput`.
  };

  Ending ending = Ending::timed_out;
  int code = 0;
  /// Its standard output. Standard error is dropped.
  std::string output;
};

/// Runs all the commands at once, with no shell and no input, and gives their results in order.
/// A command is over when it has ended and nothing holds its output open, or else after `timeout`.
/// Then its whole process group is killed. The host's signal handling is left as it is.
std::vector<CommandResult> run_commands(std::span<const Command> commands,
                                        std::chrono::milliseconds timeout);

}  // namespace gems
