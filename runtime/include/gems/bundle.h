// Bundles: kernels that are compiled ahead of time, in one file. docs/bundles.md is the guide.
#pragma once

#include <string_view>

#include "gems/export.h"

namespace gems {

/// Has later calls on every thread take kernels from this file, as if `GEMS_BUNDLE` ended with it.
/// A process reads each file once, so it may then be replaced or removed. Throws `io`, and changes
/// nothing, if it is missing, damaged or from a release whose bundles this one cannot run.
GEMS_API void load_bundle(std::string_view file);

/// From now on, adds what all threads need kernels for to this file, as `GEMS_RECORD` does, for
/// `gems bundle` to compile. An empty name ends that. Throws `io` if it cannot be written.
GEMS_API void record_workload(std::string_view file);

}  // namespace gems
