#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gems/tensor.h"

namespace gems::bench {

using Run = std::function<void()>;

/// Several ways to do one piece of work, on the same memory. Gems is the first.
struct Contest {
  struct Entrant {
    Run run;
    bool is_checked = true;  ///< A yardstick such as memcpy does not give the result.
  };

  std::vector<Entrant> entrants;
  Tensor out;
  /// The right result, in row-major order, worked out by neither Gems nor a peer.
  std::vector<double> expected;
  /// An element may be off by this much of its size, and by `floor`.
  double tolerance = 0;
  double floor = 0;
};

/// Adds the benchmarks NAME/ENTRANT. `make` is called when the first of them runs, with the
/// threads set. Each entrant's result is checked before it is timed.
void add_contest(const std::string& name, int threads, const std::vector<std::string>& entrants,
                 std::function<Contest()> make);

void add_operator_contests();
void add_latency_benchmarks();

/// What `gems-bench --first-softmax COLUMNS` does: prints the seconds that a first call takes.
void time_first_softmax(std::int64_t columns);
/// The same for `--first-detection`.
void time_first_detection();

}  // namespace gems::bench
