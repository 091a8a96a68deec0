// How a bundle knows a kernel, in any process and any release.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/kernel/kernel_text.h"

namespace gems {

/// What each of a kernel's first parameters is a multiple of. The rest promise nothing.
using Promises = std::vector<std::int64_t>;

/// Promises only make code quicker. They are no part of the key, so that code which relies on fewer
/// can stand in.
struct KernelIdentity {
  explicit KernelIdentity(const KernelText& kernel);

  /// Whether code that relies on these is right for this kernel.
  bool keeps(const Promises& relied_on) const;

  /// A built-in kernel's own. That of any other is "text/" and a digest of its TTIR.
  std::string key;
  Promises promises;
};

/// The same kernel, with no `tt.divisibility` on its parameters.
std::string without_promises(std::string_view ttir);

}  // namespace gems
