// A model makes the same calls again and again, on other memory. Checking and planning depend on
// nothing that changes between them, so each thread remembers that a call was sound and the launch
// that it came to, and does that again with the new addresses.
#pragma once

#include <cstdint>

#include "gems/registry.h"
#include "gems/stats.h"
#include "runtime/kernel/launcher.h"

namespace gems {

class Replay {
 public:
  /// `call` must have its `out`, and need not be checked. `version` is that of its candidates.
  Replay(std::uint64_t version, Call& call);

  /// Whether a call like this one has passed the checks, and this one has no new overlap. Then it
  /// is prepared.
  bool recall();
  /// After `recall`: the route, if no override has a say in it and the launch is known. Else
  /// `none`.
  Route settled_route() const;
  /// After `recall`: repeats the generic kernel's launch, and says whether it could.
  bool relaunch() const;

  /// Remembers that the call is sound, if that is new.
  void remember() const;
  /// And what its generic kernel did, if that was one launch on its own tensors.
  void remember(Route route, bool is_settled, const tl::LaunchRecord& record) const;

 private:
  bool overwrite() const;

  Call& call_;
  /// All that a call's checks, route and launch depend on.
  SmallVector<std::uint64_t, 64> signature_;
  /// The inputs and then `out`.
  SmallVector<const Tensor*, 8> tensors_;
  struct Memo* memo_;
  /// The memo's, if it was recalled. An override that calls operators may push it out meanwhile.
  std::uint64_t stamp_ = 0;
};

}  // namespace gems
