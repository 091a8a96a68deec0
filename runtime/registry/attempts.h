// One choice can be planned in several ways, each of which comes to its own kernels: with tuned
// sizes, with a bundle's, and for an earlier arch that a bundle has code for.
#pragma once

#include <concepts>

#include "runtime/registry/router.h"

namespace gems {

struct Attempt {
  const Target* target;
  const Knobs* knobs;  ///< Null for the vendor's sizes.
  bool for_odd_sizes = false;

  bool operator==(const Attempt&) const = default;
};

/// In the order in which they are made. Without bundles it takes no lock and no heap memory.
SmallVector<Attempt, 4> attempts_at(const Router& router, const Choice& choice);

/// Calls `body` with a router that plans in that way.
void make_attempt(Router& router, const Attempt& way, const std::invocable<Router&> auto& body) {
  if (way.target == &router.target && !way.for_odd_sizes) {
    router.use(way.knobs);
    body(router);
    return;
  }
  Router other = router.on(*way.target);
  other.plans_for_odd_sizes = way.for_odd_sizes;
  other.use(way.knobs);
  body(other);
}

/// Makes one after another, until the kernels can be had. Only an implementation's last kernel may
/// change an input, so starting again does no harm.
void attempt(Router& router, const Choice& choice, const std::invocable<Router&> auto& body) {
  const auto ways = attempts_at(router, choice);
  for (std::size_t i = 0; i + 1 < ways.size(); ++i) {
    try {
      make_attempt(router, ways[i], body);
      return;
    } catch (const NoKernel&) {
      continue;
    } catch (const Error& error) {
      // Sizes that were chosen for one call may be too large for another like it.
      if (error.code() != ErrorCode::compile_failed) throw;
    }
  }
  make_attempt(router, ways.back(), body);
}

}  // namespace gems
