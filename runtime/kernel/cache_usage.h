// The cache's folder as a whole: for `gems cache`.
#pragma once

#include <cstdint>
#include <string>

#include "gems/export.h"

namespace gems {

struct CacheUsage {
  struct Files {
    std::int64_t count = 0;
    std::int64_t bytes = 0;
  };

  std::string folder;  ///< Empty if there is none.
  bool is_trusted = false;
  std::int64_t limit = 0;  ///< In bytes, for the kernels.
  Files kernels;           ///< With those that were kept since they failed to compile.
  Files tunings;
};

inline namespace internal {

/// Changes nothing. Throws `io` if a folder cannot be read.
GEMS_API CacheUsage cache_usage();

/// Removes only files of Gems' own, and gives what they were. Processes that use the cache are not
/// harmed. Throws `io` at the first that cannot be removed.
GEMS_API CacheUsage clear_cache(bool with_tunings);

}  // namespace internal
}  // namespace gems
