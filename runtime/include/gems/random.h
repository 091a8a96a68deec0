#pragma once

#include <cstdint>

#include "gems/export.h"

namespace gems {

/// Starts the sequence from which random operators take a seed when they are given none. All
/// threads and devices share it. A process starts as if this had been called with 0.
GEMS_API void manual_seed(std::uint64_t seed);

}  // namespace gems
