#pragma once

#include <optional>

#include "gems/export.h"

namespace gems {

/// What happens when a call must take the `host` or `reference` route, and when the CPU must stand
/// in for a detected vendor.
enum class Fallback {
  allow,
  warn,  ///< Once per operator and reason.
  error,
};

/// What a program can change while it runs. Each starts from its environment variable.
struct Options {
  /// Threads for one launch, the caller included. 0: what the affinity mask and the cgroup allow.
  std::optional<int> threads;
  std::optional<Fallback> fallback;

  bool operator==(const Options&) const = default;
};

/// The options in force, all of them set. Throws `bad_setting` if a variable has a bad value; but
/// `GEMS_DEVICE` and `GEMS_CPU_ARCH` are checked only when they are needed.
GEMS_API Options options();

/// Applies those that are set to all later calls, on every thread. A bad value changes nothing.
GEMS_API void configure(const Options& options);

}  // namespace gems
