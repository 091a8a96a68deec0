#pragma once

#include <cstdint>

namespace gems::bench {

void add_latency_benchmarks();

/// What `gems-bench --first-softmax COLUMNS` does: prints the seconds that a first call takes.
void time_first_softmax(std::int64_t columns);
/// The same for `--first-detection`.
void time_first_detection();

}  // namespace gems::bench
