#pragma once

#include <string>
#include <string_view>

namespace gems {

inline constexpr std::size_t kDigestLength = 32;

/// A 128-bit hash, in hexadecimal. It guards against accidents, not against attackers.
std::string digest_of(std::string_view bytes);

/// The length of the string, comment or single character at the front of some TTIR.
std::size_t token_length(std::string_view text);

/// TTIR without its source locations, which change only what a kernel reports.
std::string without_locations(std::string_view ttir);

/// What a kernel is cached under: all that its code and its description depend on.
std::string cache_key(std::string_view ttir, std::string_view target, bool check_bounds = false);

}  // namespace gems
