// What the files of a vendor's folder share.
#pragma once

#define TOML_HEADER_ONLY 0
#define TOML_ENABLE_FORMATTERS 0
// The parser asserts on some malformed input just before it reports it, and we never abort.
// NDEBUG would turn those assertions into assumptions, which is worse.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#define TOML_MAX_NESTED_VALUES 16
// Releases 3.3 and 3.4 reach __builtin_unreachable() when they ask whether a letter such as U+00E9
// is a space. No such space is valid in TOML, so this has them ask about the character 0 instead.
// NOLINTNEXTLINE(readability-identifier-naming, bugprone-macro-parentheses)
#define is_non_ascii_horizontal_whitespace(c) is_non_ascii_horizontal_whitespace(c = 0)
#include <toml++/toml.h>
#undef is_non_ascii_horizontal_whitespace

#include <filesystem>
#include <optional>
#include <string_view>

namespace gems {

/// `text` was read from `file`. Both throw `io`, with the file and the cause.
toml::table parse_toml(std::string_view text, const std::filesystem::path& file);
void check_format(std::optional<std::int64_t> format, const std::filesystem::path& file);

}  // namespace gems
