#pragma once

#include "gems/random.h"

namespace gems {

/// The next seed of the sequence that `manual_seed` starts.
std::int64_t next_seed();

}  // namespace gems
