#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "gems/export.h"

namespace gems {

/// The ways to serve a call, best first. docs/routing.md says when each applies.
enum class Route { arch, vendor, key, generic, emulated, host, reference, none };

GEMS_API std::string_view to_string(Route route);

/// What this process has done so far.
struct Stats {
  std::array<std::uint64_t, 8> routes{};  ///< Operator calls, indexed by `Route`.
  std::uint64_t kernels_compiled = 0;
  std::uint64_t compiler_starts = 0;
  std::uint64_t memory_cache_hits = 0;
  std::uint64_t disk_cache_hits = 0;
  std::uint64_t bundle_hits = 0;
  std::uint64_t kernels_evicted = 0;  ///< From the memory cache.
  double compile_seconds = 0;         ///< Spent waiting for the compiler.

  std::uint64_t calls(Route route) const { return routes.at(static_cast<std::size_t>(route)); }
};

GEMS_API Stats stats();

}  // namespace gems
