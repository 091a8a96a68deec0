#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gems {

std::string_view trim(std::string_view text);

/// Trimmed and in lower case: the form in which names from users are compared.
std::string normalized(std::string_view text);

/// The trimmed parts between separators, empty ones included.
std::vector<std::string> split(std::string_view text, char separator);

/// The value, if all of `text` is a decimal integer that fits.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// " Did you mean 'x'?" for the candidate nearest to `name`, or "" if none is near.
std::string suggestion(std::string_view name, std::span<const std::string> candidates);

/// Without its full stop, to stand inside another sentence.
std::string_view as_clause(std::string_view sentence);

/// Like "512 B" or "79.6 GiB".
std::string size_in_words(std::uint64_t bytes);

/// What the system says for an `errno`.
std::string system_message(int error);

}  // namespace gems
