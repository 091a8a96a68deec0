// Finding an operator's quickest tile sizes by timing them. docs/tuning.md is the guide.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "gems/call.h"

namespace gems {

/// Values for the keys that an implementation reads with `Call::tuning`.
using Knobs = std::map<std::string, std::int64_t>;

/// One candidate that was tried.
struct TuneTrial {
  Knobs knobs;
  double seconds = 0;      ///< Of one call, roughly. 0 if it was rejected.
  std::string fault = {};  ///< Why it was rejected. Empty if it was not.
};

struct TuneOptions {
  /// Whether later calls use the result, in this process and in others.
  bool keep = true;
  /// No further candidates are started after so many seconds.
  double time_limit = 10;
  /// Optional. It hears of each candidate. What it throws ends the tuning, and nothing is kept.
  std::function<void(const TuneTrial&)> progress = {};
};

struct TuneResult {
  Device device;
  std::string implementation;  ///< Like "matmul.generic".
  std::string key;             ///< The calls and the devices that share the result, in words.
  Knobs default_knobs;
  Knobs tuned_knobs;  ///< The default ones, unless others are clearly quicker.
  /// Of one call, without its dispatch. Both come from a last round, in which they take turns.
  double default_seconds = 0;
  double tuned_seconds = 0;
  std::vector<TuneTrial> trials;  ///< The default is the first.
  std::string file;               ///< Where it is stored. Empty if it is not.
};

/// Times the candidates for a call, and waits for that. It writes to none of the tensors, and makes
/// up elements for placeholders, on the default device unless another tensor has one. Throws
/// `usage` under `Options::deterministic` or `check_bounds`, `no_route` if the call would fall
/// back, and whatever the call would throw.
GEMS_API TuneResult tune(std::string_view op, const std::vector<NamedArgument>& arguments,
                         const TuneOptions& options = {});

}  // namespace gems
