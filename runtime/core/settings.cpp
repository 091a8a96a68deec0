#include "runtime/core/settings.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <utility>

#include "runtime/core/environment.h"
#include "runtime/core/error.h"
#include "runtime/core/fork.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/pinned_settings.h"
#include "runtime/core/placement.h"
#include "runtime/core/text.h"
#include "runtime/core/user_text.h"

namespace gems {
namespace {

using namespace env;
using detail::current_settings;

constexpr int kMaxThreads = 1024;
constexpr std::int64_t kDayInMs = 86'400'000;

std::vector<std::filesystem::path> paths(const char* name) {
  std::vector<std::filesystem::path> list;
  for (const std::string& path : split(variable(name), ':')) {
    if (!path.empty()) list.push_back(anchored(path));
  }
  return list;
}

std::filesystem::path cache_dir() {
  if (const auto dir = variable("GEMS_CACHE_DIR"); !dir.empty()) return anchored(dir);
  if (const auto dir = variable("XDG_CACHE_HOME"); !dir.empty()) return anchored(dir) / "gems";
  if (const auto dir = variable("HOME"); !dir.empty()) return anchored(dir) / ".cache/gems";
  return {};
}

std::vector<std::string> names(const char* name) { return names_in_list(variable(name)); }

Capabilities enabled_types() {
  Capabilities enabled;
  for (const std::string& type : names("GEMS_DISABLE_TYPES")) {
    if (type == "fp64") {
      enabled.fp64 = false;
    } else if (type == "bf16") {
      enabled.bf16 = false;
    } else if (type == "int64") {
      enabled.int64 = false;
    } else {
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
  s.vendor_path = paths("GEMS_VENDOR_PATH");
  s.probe_timeout = milliseconds(integer("GEMS_PROBE_TIMEOUT_MS", 1, kDayInMs, 5000));
  s.enabled_types = enabled_types();
  s.cpu_arch = normalized(variable("GEMS_CPU_ARCH"));
  s.sub_group =
      choice<int>("GEMS_SUB_GROUP", {{"1", 1}, {"8", 8}, {"16", 16}, {"32", 32}, {"64", 64}}, 0);
  s.cache_dir = cache_dir();
  s.cache_max_bytes = integer("GEMS_CACHE_MAX_MB", 0, 1 << 30, 512) << 20;
  s.cache_trust = flag("GEMS_CACHE_TRUST", false);
  s.max_loaded_kernels = integer("GEMS_MAX_LOADED_KERNELS", 1, 1 << 20, 2048);
  s.bundles = paths("GEMS_BUNDLE");
  s.workload = anchored(variable("GEMS_RECORD"));
  s.jit = flag("GEMS_JIT", true);
  s.compiler = anchored(variable("GEMS_COMPILER"));
  s.compile_timeout = milliseconds(integer("GEMS_COMPILE_TIMEOUT_MS", 1, kDayInMs, 120'000));
  s.dump_dir = anchored(variable("GEMS_DUMP"));
  s.check_bounds = flag("GEMS_CHECK_BOUNDS", false);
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
  s.only_ops = names("GEMS_ONLY_OPS");
  s.exclude_ops = names("GEMS_EXCLUDE_OPS");
  s.placement = read_placement();
  return s;
}

constinit thread_local const Settings* pinned = nullptr;

// Readers hold no lock, so old settings are kept. Equal ones are shared, to bound their number.
struct History {
  ForkSafeMutex mutex;
  std::deque<Settings> versions;
};

const Settings& kept(Settings settings) {
  auto& history = immortal<History>();
  const std::scoped_lock lock(history.mutex);
  const auto known = std::ranges::find(history.versions, settings);
  return known != history.versions.end() ? *known
                                         : history.versions.emplace_back(std::move(settings));
}

/// Makes `next` the settings in force, unless they are no longer `previous`.
bool publish(Settings next, const Settings* previous) {
  return current_settings.compare_exchange_strong(previous, &kept(std::move(next)));
}

[[gnu::noinline]] const Settings& load() {
  publish(read_environment(), nullptr);
  return latest_settings();
}

void check_range(std::string_view option, int value, int most) {
  if (value >= 0 && value <= most) return;
  fail(ErrorCode::bad_setting, "[configure] {} is {}, but must be from 0 to {}.", option, value,
       most);
}

MatmulPrecision precision_under(const Options& options, MatmulPrecision now) {
  using enum MatmulPrecision;
  if (!options.allow_tf32) return options.matmul_precision.value_or(now);
  const bool allows = *options.allow_tf32;
  if (!options.matmul_precision) return allows ? std::max(now, high) : highest;
  if (allows == (*options.matmul_precision == highest)) {
    fail(ErrorCode::bad_setting,
         "[configure] allow_tf32 is {}, but matmul_precision {} highest. Set only one of them.",
         allows, allows ? "is" : "is not");
  }
  return *options.matmul_precision;
}

Settings changed_by(const Options& options, Settings s) {
  s.threads = options.threads.value_or(s.threads);
  s.inter_op_threads = options.inter_op_threads.value_or(s.inter_op_threads);
  s.fallback = options.fallback.value_or(s.fallback);
  s.matmul_precision = precision_under(options, s.matmul_precision);
  s.deterministic = options.deterministic.value_or(s.deterministic);
  s.autotune = options.autotune.value_or(s.autotune);
  s.check_bounds = options.check_bounds.value_or(s.check_bounds);
  check_range("threads", s.threads, kMaxThreads);
  check_range("inter_op_threads", s.inter_op_threads, kMaxThreads);
  check_range("fallback", static_cast<int>(s.fallback), static_cast<int>(Fallback::error));
  check_range("matmul_precision", static_cast<int>(s.matmul_precision),
              static_cast<int>(MatmulPrecision::medium));
  return s;
}

}  // namespace

PinnedSettings::PinnedSettings(const Settings& settings)
    : outer_(std::exchange(pinned, &settings)) {
  ++detail::pin_count;
}

PinnedSettings::~PinnedSettings() {
  --detail::pin_count;
  pinned = outer_;
}

const Settings& detail::pinned_or_latest_settings() { return pinned ? *pinned : latest_settings(); }

const Settings& latest_settings() {
  const Settings* loaded = current_settings.load(std::memory_order_acquire);
  return loaded ? *loaded : load();
}

void change_settings(const SettingsChange& change) {
  for (bool is_done = false; !is_done;) {
    const Settings& previous = latest_settings();
    Settings next = previous;
    change(next);
    is_done = publish(std::move(next), &previous);
  }
}

const Settings& settings_with(const SettingsChange& change) {
  Settings changed = settings();
  change(changed);
  return kept(std::move(changed));
}

std::filesystem::path anchored(std::string_view text) {
  std::error_code error;
  const auto path = std::filesystem::absolute(text, error);
  return error ? text : path;
}

void reset_settings() { current_settings.store(nullptr, std::memory_order_release); }

Options options() {
  const Settings& now = settings();
  return {.threads = now.threads,
          .inter_op_threads = now.inter_op_threads,
          .fallback = now.fallback,
          .allow_tf32 = now.matmul_precision != MatmulPrecision::highest,
          .matmul_precision = now.matmul_precision,
          .deterministic = now.deterministic,
          .autotune = now.autotune,
          .check_bounds = now.check_bounds};
}

void configure(const Options& options) {
  change_settings([&](Settings& next) { next = changed_by(options, next); });
}

}  // namespace gems
