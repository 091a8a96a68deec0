// The gems command as a process: its streams and its exit status.

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <new>

#include "runtime/core/error.h"
#include "runtime/core/escape.h"
#include "runtime/core/file.h"
#include "runtime/core/text.h"
#include "tools/gems/command_line.h"

namespace gems::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

void check_stdout(bool works) {
  if (!works) fail(ErrorCode::io, "Cannot write to standard output: {}.", system_message(errno));
}

/// Allocates nothing, since the failure may be a lack of memory.
int complain(std::string_view message, int status) {
  for (const std::string_view part : {{"gems: error: "}, message, {"\n"}}) {
    write_all(STDERR_FILENO, part);
  }
  return status;
}

int run(int argc, char** argv) {
  // A write that fails is then an error with a message, and no draft of a file is left behind.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    // If it is closed, the next file to be opened would take its number, and get the report.
    check_stdout(fcntl(STDOUT_FILENO, F_GETFD) >= 0);
    const Report report = execute({argv + 1, argv + argc});
    check_stdout(write_all(STDOUT_FILENO, report.text));
    return report.failure.empty() ? 0 : complain(printable_lines(report.failure), kFailure);
  } catch (const Error& error) {
    const bool misused = error.code() == ErrorCode::usage || error.code() == ErrorCode::bad_setting;
    return complain(printable_lines(error.what()), misused ? kWrongUsage : kFailure);
  } catch (const std::bad_alloc&) {
    return complain("There is not enough memory. Use smaller tensors.", kFailure);
  } catch (const std::exception& error) {
    return complain(error.what(), kFailure);
  }
}

}  // namespace
}  // namespace gems::cli

int main(int argc, char** argv) { return gems::cli::run(argc, argv); }
