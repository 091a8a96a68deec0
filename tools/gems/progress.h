#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <string_view>

#include "runtime/core/file.h"

namespace gems::cli {

/// Shows on standard error how far a command is: on a terminal in one line, which it clears, and
/// elsewhere only if it is asked to.
class Progress {
 public:
  explicit Progress(bool is_asked_for) : is_shown_(is_asked_for || is_terminal_) {}
  Progress(const Progress&) = delete;
  ~Progress() {
    if (is_terminal_) write_all(STDERR_FILENO, kClear);
  }

  void show(std::string_view task, std::size_t done, std::size_t total) const {
    if (!is_shown_) return;
    const std::string line = fmt::format("[{}/{}] {}", done + 1, total, task);
    // A line that wraps could not be cleared.
    write_all(STDERR_FILENO, is_terminal_ ? kClear + line.substr(0, kWidth) : line + '\n');
  }

 private:
  static constexpr const char* kClear = "\r\x1b[K";
  static constexpr std::size_t kWidth = 79;

  const bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  const bool is_shown_;
};

}  // namespace gems::cli
