#include "runtime/core/log.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <unordered_set>

#include "runtime/core/file.h"
#include "runtime/core/fork.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/settings.h"

namespace gems {
namespace {

struct LogState {
  ForkSafeMutex mutex;
  std::shared_ptr<const LogSink> sink;
  std::unordered_set<std::string> topics;
};

std::shared_ptr<const LogSink> current_sink() {
  auto& state = immortal<LogState>();
  const std::scoped_lock lock(state.mutex);
  return state.sink;
}

}  // namespace

void set_log_sink(LogSink sink) {
  auto replacement = sink ? std::make_shared<const LogSink>(std::move(sink)) : nullptr;
  auto& state = immortal<LogState>();
  const std::scoped_lock lock(state.mutex);
  state.sink.swap(replacement);
}

void log(LogLevel level, std::string_view message) {
  if (level < settings().log_level) return;
  if (const auto sink = current_sink()) {
    (*sink)(level, message);
    return;
  }
  constexpr std::array kNames{"debug", "info", "warning", "error"};
  write_all(STDERR_FILENO,
            fmt::format("gems: {}: {}\n", kNames.at(static_cast<std::size_t>(level)), message));
}

void warn_once(const std::string& topic, std::string_view message) {
  {
    auto& state = immortal<LogState>();
    const std::scoped_lock lock(state.mutex);
    if (!state.topics.insert(topic).second) return;
  }
  log(LogLevel::warn, message);
}

void forget_warnings() {
  auto& state = immortal<LogState>();
  const std::scoped_lock lock(state.mutex);
  state.topics.clear();
}

}  // namespace gems
