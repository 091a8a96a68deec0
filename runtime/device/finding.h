#pragma once

#include <string>

namespace gems {

/// What one check learnt about one vendor.
struct Finding {
  bool present = false;
  /// The evidence, or what was missing.
  std::string reason;
};

}  // namespace gems
