#pragma once

#include <vector>

#include "gems/registry.h"
#include "gems/stats.h"
#include "runtime/device/target.h"
#include "runtime/device/tuning.h"

namespace gems {

/// An implementation, checked, and with its names looked up.
struct Override : Implementation {
  /// Throws `usage`.
  Override(std::string_view op, Implementation given);

  bool is_for(const Target& target) const;

  Route route = Route::vendor;
  std::vector<const VendorRecord*> served;
  /// The record whose plug-in brought it, and whose tuning it takes on any vendor. Else null.
  const VendorRecord* owner = nullptr;
  std::vector<TuningRule> tuning;
};

}  // namespace gems
