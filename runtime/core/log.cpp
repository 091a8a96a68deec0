#include "runtime/core/log.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <unordered_set>

#include "runtime/core/escape.h"
#include "runtime/core/file.h"
#include "runtime/core/hook.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/settings.h"

namespace gems {
namespace {

struct Warnings {
  ForkSafeMutex mutex;
  std::unordered_set<std::string> topics;
};

}  // namespace

void set_log_sink(LogSink sink) {
  const bool is_set = static_cast<bool>(sink);
  immortal<Hook<LogSink>>().set(std::move(sink), is_set);
}

void set_print_sink(PrintSink sink) {
  const bool is_set = static_cast<bool>(sink);
  immortal<Hook<PrintSink>>().set(std::move(sink), is_set);
}

bool is_logged(LogLevel level) { return level >= settings().log_level; }

void log(LogLevel level, std::string_view message) {
  if (!is_logged(level)) return;
  const std::string line = printable(message);
  if (const auto sink = immortal<Hook<LogSink>>().get()) {
    (*sink)(level, line);
    return;
  }
  constexpr std::array kNames{"debug", "info", "warning", "error"};
  write_all(STDERR_FILENO,
            fmt::format("gems: {}: {}\n", kNames.at(static_cast<std::size_t>(level)), line));
}

void print_lines(std::string_view lines) {
  if (const auto sink = immortal<Hook<PrintSink>>().get()) {
    (*sink)(lines);
  } else if (const auto log_sink = immortal<Hook<LogSink>>().get()) {
    (*log_sink)(LogLevel::info, lines.substr(0, lines.rfind('\n')));
  } else {
    write_all(STDOUT_FILENO, lines);
  }
}

void warn_once(const std::string& topic, std::string_view message) {
  constexpr std::size_t kMostTopics = 1024;
  bool is_one_too_many = false;
  {
    auto& state = immortal<Warnings>();
    const std::scoped_lock lock(state.mutex);
    if (state.topics.size() > kMostTopics || !state.topics.insert(topic).second) return;
    is_one_too_many = state.topics.size() > kMostTopics;
  }
  if (is_one_too_many) {
    log(LogLevel::warn, fmt::format("[log] After {} warnings, no more are given.", kMostTopics));
  } else {
    log(LogLevel::warn, message);
  }
}

void forget_warnings() {
  auto& state = immortal<Warnings>();
  const std::scoped_lock lock(state.mutex);
  state.topics.clear();
}

}  // namespace gems
