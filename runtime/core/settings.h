#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "gems/device.h"
#include "gems/log.h"
#include "gems/options.h"

namespace gems {

/// Every environment variable that Gems reads, checked; docs/environment.md has their meanings.
/// Names are trimmed and in lower case, paths are absolute, and what is empty was not set.
struct Settings {
  std::string vendor;
  std::string device;
  std::vector<std::filesystem::path> vendor_path;
  std::chrono::milliseconds probe_timeout{};
  Capabilities enabled_types;
  std::string cpu_arch;
  int sub_group = 0;
  std::filesystem::path cache_dir;
  std::int64_t cache_max_bytes = 0;
  bool cache_trust = false;
  std::size_t max_loaded_kernels = 0;
  std::vector<std::filesystem::path> bundles;
  std::filesystem::path workload;
  /// Tells one recording from the next, so that nothing that the first has met is left out.
  std::uint64_t workload_number = 0;
  bool jit = true;
  std::filesystem::path compiler;
  std::chrono::milliseconds compile_timeout{};
  std::filesystem::path dump_dir;
  bool check_bounds = false;
  LogLevel log_level = LogLevel::warn;
  int threads = 0;
  Fallback fallback = Fallback::warn;
  std::vector<std::string> only_ops;
  std::vector<std::string> exclude_ops;
  Placement placement;

  // Only `configure` sets these.
  int inter_op_threads = 0;
  MatmulPrecision matmul_precision = MatmulPrecision::highest;
  bool deterministic = false;
  bool autotune = false;

  bool operator==(const Settings&) const = default;
};

namespace detail {
/// Null until they are read.
inline constinit std::atomic<const Settings*> current_settings = nullptr;
/// How many `PinnedSettings` there are, on all threads.
inline constinit std::atomic<int> pin_count = 0;
const Settings& pinned_or_latest_settings();
}  // namespace detail

/// The settings in force, read at first use. The reference stays valid for good. Takes no lock
/// after the first call. Throws `bad_setting`.
inline const Settings& settings() {
  const Settings* loaded = detail::current_settings.load(std::memory_order_acquire);
  if (loaded && detail::pin_count.load(std::memory_order_relaxed) == 0) [[likely]]
    return *loaded;
  return detail::pinned_or_latest_settings();
}

using SettingsChange = std::function<void(Settings&)>;

/// For every thread. `change` may be called more than once. If it throws, nothing is changed.
void change_settings(const SettingsChange& change);

/// A changed copy of the settings in force, which stays valid for good but is not put in force.
const Settings& settings_with(const SettingsChange& change);

/// An absolute path, since the host may change its working directory later.
std::filesystem::path anchored(std::string_view text);

/// Makes the next `settings()` read the environment again.
void reset_settings();

}  // namespace gems
