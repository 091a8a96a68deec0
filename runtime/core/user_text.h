// Text as people save and type it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gems {

/// The limit for a file that is written by hand.
inline constexpr std::size_t kMaxTextBytes = 1 << 20;

/// A file's text, with no byte-order mark, and with \n for any kind of line end. Throws `io` with
/// the cause, also if the file is longer than `most_bytes` or not UTF-8.
std::string read_text(const std::filesystem::path& file, std::size_t most_bytes = kMaxTextBytes);

/// The names in a list, normalized. Commas, semicolons, spaces, line ends and square brackets part
/// them, unless they are in quotes, and # starts a comment.
std::vector<std::string> names_in_list(std::string_view list);

/// Where the brackets of JSON or MLIR first nest more than `most` deep, if they do. Their parsers
/// take stack or memory for each level, and set no limit.
std::optional<std::size_t> too_deep_at(std::string_view text, std::size_t most);

/// Counted from 1.
std::size_t line_at(std::string_view text, std::size_t position);

}  // namespace gems
