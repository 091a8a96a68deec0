#pragma once

#include <cstddef>

#include "gems/mpi.h"

namespace gems::mpi {

/// Combines `parts` arrays of `count` elements, which lie end to end in `from`, first to last.
void combine(Reduction reduction, DType type, const void* from, std::size_t parts,
             std::size_t count, void* to);

}  // namespace gems::mpi
