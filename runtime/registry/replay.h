// A model makes the same calls again and again, on other memory. Checking, routing and planning
// depend on nothing that changes between them, so each thread remembers the launch that a call came
// to, and does it again with the new addresses.
#pragma once

#include <cstdint>

#include "runtime/registry/registry.h"

namespace gems {

class Replay {
 public:
  /// `call` must have its `out`, and need not be checked.
  Replay(const Entry& op, const Call& call);

  /// If a call like this one is remembered, runs it and gives its route. Else `Route::none`.
  Route run() const;

  /// Remembers what the call did, if that was one launch on its own tensors.
  void remember(Route route, const tl::LaunchRecord& record) const;

 private:
  const Call& call_;
  /// All that a call's checks, route and launch depend on.
  SmallVector<std::uint64_t, 64> signature_;
  /// The inputs and then `out`.
  SmallVector<const Tensor*, 8> tensors_;
  struct Memo* memo_;
};

}  // namespace gems
