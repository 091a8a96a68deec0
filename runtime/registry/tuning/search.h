// Which candidates are timed, and which one wins.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "gems/tuning.h"

namespace gems {

/// What is being tuned. An `Error` from any function rejects the candidate that it was asked about.
class Bench {
 public:
  Bench() = default;
  Bench(const Bench&) = delete;
  virtual ~Bench() = default;

  /// Equal for candidates that do the same. It compiles nothing.
  virtual std::string fingerprint(const Knobs& knobs) = 0;
  /// Compiles these together, before they are timed. Their failures come only then.
  virtual void build(std::span<const Knobs> candidates) = 0;
  /// The seconds of one call, from about a millisecond of them. It is above 0.
  virtual double sample(const Knobs& knobs) = 0;
  /// Whether its results are those of the default.
  virtual bool is_right(const Knobs& knobs) = 0;
};

struct Search {
  Knobs defaults;
  /// For some of those knobs, the other values to consider.
  std::map<std::string, std::vector<std::int64_t>> candidates;
  /// An earlier winner, which is tried whatever the time limit. Empty if there is none.
  Knobs earlier = {};
  /// If the default is quicker than this, nothing else is tried.
  double least_seconds = 0;
};

/// Gives the knobs, the times and the trials. What the default throws is passed on.
TuneResult run_search(Bench& bench, const Search& search, const TuneOptions& options);

}  // namespace gems
