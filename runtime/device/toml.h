// What the files of a vendor's folder share.
#pragma once

#define TOML_HEADER_ONLY 0
#define TOML_ENABLE_FORMATTERS 0
// The parser asserts on some malformed input just before it reports it, and we never abort.
// NDEBUG would turn those assertions into assumptions, which is worse.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#define TOML_MAX_NESTED_VALUES 16
#include <toml++/toml.h>

#include <filesystem>
#include <optional>
#include <string_view>

namespace gems {

/// `text` was read from `file`. Both throw `io`, with the file and the cause.
toml::table parse_toml(std::string_view text, const std::filesystem::path& file);
void check_format(std::optional<std::int64_t> format, const std::filesystem::path& file);

}  // namespace gems
