#pragma once

#include <memory>

#include "gems/kernel.h"

namespace gems {
class LoadedKernel;
}

namespace gems::tl {

/// What a `Launcher` has launched, so that it can be done again.
struct LaunchRecord {
  int launches = 0;
  /// Whether the rest describes all of them.
  bool is_repeatable = false;
  std::shared_ptr<const LoadedKernel> kernel;
  Grid grid;
  decltype(detail::Binding::values) values;
};

}  // namespace gems::tl
