#include "runtime/core/settings.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <deque>

#include "runtime/core/error.h"
#include "runtime/core/fork.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/text.h"

namespace gems {
namespace {

constexpr int kMaxThreads = 1024;
constexpr std::int64_t kDayInMs = 86'400'000;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? trim(value) : "";
}

[[noreturn]] void refuse(const char* name, std::string_view valid) {
  fail(ErrorCode::bad_setting, "{} is '{}', but must be {}.", name, variable(name), valid);
}

std::int64_t integer(const char* name, std::int64_t least, std::int64_t most, std::int64_t unset) {
  if (variable(name).empty()) return unset;
  const auto value = parse_integer(variable(name));
  if (!value || *value < least || *value > most) {
    refuse(name, fmt::format("a whole number from {} to {}", least, most));
  }
  return *value;
}

template <class T>
T choice(const char* name, std::initializer_list<std::pair<std::string_view, T>> values, T unset) {
  const std::string text = normalized(variable(name));
  if (text.empty()) return unset;
  std::vector<std::string_view> words;
  for (const auto& [word, value] : values) {
    if (word == text) return value;
    words.push_back(word);
  }
  refuse(name, fmt::format("one of {}", fmt::join(words, ", ")));
}

bool flag(const char* name, bool unset) {
  return choice<bool>(
      name,
      {{"on", true}, {"off", false}, {"1", true}, {"0", false}, {"true", true}, {"false", false}},
      unset);
}

// The host may change its working directory later.
std::filesystem::path anchored(std::string_view text) {
  std::error_code error;
  const auto path = std::filesystem::absolute(text, error);
  return error ? text : path;
}

std::filesystem::path cache_dir() {
  if (const auto dir = variable("GEMS_CACHE_DIR"); !dir.empty()) return anchored(dir);
  if (const auto dir = variable("XDG_CACHE_HOME"); !dir.empty()) return anchored(dir) / "gems";
  if (const auto dir = variable("HOME"); !dir.empty()) return anchored(dir) / ".cache/gems";
  return {};
}

Capabilities enabled_types() {
  Capabilities enabled;
  for (const std::string& type : split(normalized(variable("GEMS_DISABLE_TYPES")), ',')) {
    if (type == "fp64") {
      enabled.fp64 = false;
    } else if (type == "bf16") {
      enabled.bf16 = false;
    } else if (type == "int64") {
      enabled.int64 = false;
    } else if (!type.empty()) {
      refuse("GEMS_DISABLE_TYPES", "a list of fp64, bf16 and int64, separated by commas");
    }
  }
  return enabled;
}

Settings read_environment() {
  using std::chrono::milliseconds;
  Settings s;
  s.vendor = normalized(variable("GEMS_VENDOR"));
  s.device = normalized(variable("GEMS_DEVICE"));
  for (const std::string& folder : split(variable("GEMS_VENDOR_PATH"), ':')) {
    if (!folder.empty()) s.vendor_path.push_back(anchored(folder));
  }
  s.probe_timeout = milliseconds(integer("GEMS_PROBE_TIMEOUT_MS", 1, kDayInMs, 5000));
  s.enabled_types = enabled_types();
  s.cpu_arch = normalized(variable("GEMS_CPU_ARCH"));
  s.cache_dir = cache_dir();
  s.cache_max_bytes = integer("GEMS_CACHE_MAX_MB", 0, 1 << 30, 512) << 20;
  s.cache_trust = flag("GEMS_CACHE_TRUST", false);
  s.max_loaded_kernels = integer("GEMS_MAX_LOADED_KERNELS", 1, 1 << 20, 2048);
  s.jit = flag("GEMS_JIT", true);
  s.compiler = anchored(variable("GEMS_COMPILER"));
  s.compile_timeout = milliseconds(integer("GEMS_COMPILE_TIMEOUT_MS", 1, kDayInMs, 120'000));
  s.dump_dir = anchored(variable("GEMS_DUMP"));
  s.log_level = choice<LogLevel>("GEMS_LOG",
                                 {{"debug", LogLevel::debug},
                                  {"info", LogLevel::info},
                                  {"warn", LogLevel::warn},
                                  {"error", LogLevel::error},
                                  {"off", LogLevel::off}},
                                 LogLevel::warn);
  s.threads = static_cast<int>(integer("GEMS_NUM_THREADS", 0, kMaxThreads, 0));
  s.fallback = choice<Fallback>(
      "GEMS_FALLBACK",
      {{"allow", Fallback::allow}, {"warn", Fallback::warn}, {"error", Fallback::error}},
      Fallback::warn);
  return s;
}

constinit std::atomic<const Settings*> current = nullptr;

// Readers hold no lock, so old settings are kept. Equal ones are shared, to bound their number.
struct History {
  ForkSafeMutex mutex;
  std::deque<Settings> versions;
};

const Settings& publish(Settings next) {
  auto& history = immortal<History>();
  const std::scoped_lock lock(history.mutex);
  const auto known = std::ranges::find(history.versions, next);
  const Settings& kept =
      known != history.versions.end() ? *known : history.versions.emplace_back(std::move(next));
  current.store(&kept, std::memory_order_release);
  return kept;
}

[[gnu::noinline]] const Settings& load() { return publish(read_environment()); }

}  // namespace

const Settings& settings() {
  const Settings* loaded = current.load(std::memory_order_acquire);
  return loaded ? *loaded : load();
}

void reset_settings() { current.store(nullptr, std::memory_order_release); }

Options options() {
  const Settings& now = settings();
  return {.threads = now.threads, .fallback = now.fallback};
}

void configure(const Options& options) {
  Settings next = settings();
  next.threads = options.threads.value_or(next.threads);
  next.fallback = options.fallback.value_or(next.fallback);
  if (next.threads < 0 || next.threads > kMaxThreads) {
    fail(ErrorCode::bad_setting, "[configure] threads is {}, but must be from 0 to {}.",
         next.threads, kMaxThreads);
  }
  publish(std::move(next));
}

}  // namespace gems
