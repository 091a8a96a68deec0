#include "runtime/core/placement.h"

#include "runtime/core/settings.h"

namespace gems {

Placement read_placement() { return {}; }

Placement placement() { return settings().placement; }

std::string_view to_string(RunPolicy policy) { return policy == RunPolicy::mpi ? "mpi" : "seq"; }

}  // namespace gems
