#include "runtime/kernel/digest.h"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/kernel/protocol.h"

namespace gems {
namespace {

/// The length of the " loc(...)" or "#locN = loc(...)" at the front of `text`, or 0.
std::size_t location_length(std::string_view text) {
  std::size_t end = 0;
  const bool is_alias = text.starts_with("#loc");
  if (is_alias) {
    end = std::min(text.find_first_not_of("0123456789", 4), text.size());
    if (!text.substr(end).starts_with(" =")) return 0;
    end += 2;
  }
  constexpr std::string_view kOpening = " loc(";
  if (!text.substr(end).starts_with(kOpening)) return 0;
  end += kOpening.size();
  for (int depth = 1; end < text.size(); end += token_length(text.substr(end))) {
    if (text[end] == '(') ++depth;
    if (text[end] == ')' && --depth == 0) {
      return end + (is_alias && text.substr(end).starts_with(")\n") ? 2 : 1);
    }
  }
  return 0;
}

}  // namespace

std::size_t token_length(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find_first_of("\r\n"), text.size());
  if (!text.starts_with('"')) return 1;
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

std::string digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string without_locations(std::string_view ttir) {
  std::string kept;
  kept.reserve(ttir.size());
  while (!ttir.empty()) {
    std::size_t length = location_length(ttir);
    if (length == 0) {
      length = token_length(ttir);
      kept.append(ttir.substr(0, length));
    }
    ttir.remove_prefix(length);
  }
  return kept;
}

std::string cache_key(std::string_view ttir, std::string_view target, bool check_bounds) {
  const auto holds = [&](std::string_view op) { return ttir.find(op) != std::string_view::npos; };
  const bool may_report = check_bounds || holds("tt.assert") || holds("tt.print");
  return digest_of(fmt::format("{}\n{}\n{}\n{}", compiler_identity(), target, check_bounds,
                               may_report ? std::string(ttir) : without_locations(ttir)));
}

}  // namespace gems
