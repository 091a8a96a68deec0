#define TOML_IMPLEMENTATION
#include "runtime/device/toml.h"

#include <algorithm>

#include "runtime/core/error.h"
#include "runtime/core/escape.h"
#include "runtime/core/text.h"

namespace gems {
namespace {

/// Each dot of a key opens a table. The parser limits only brackets, and recurses over both.
void check_dots(std::span<const std::string> lines, const std::filesystem::path& file) {
  constexpr std::ptrdiff_t kMostDots = 256;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (const auto dots = std::ranges::count(lines[i], '.'); dots > kMostDots) {
      fail(ErrorCode::io, "'{}' has {} dots at line {}, and the limit for a line is {}.",
           file.string(), dots, i + 1, kMostDots);
    }
  }
}

/// The parser's own words do not tell that quotes are curly, or missing.
std::string quotation(std::span<const std::string> lines, std::size_t number) {
  constexpr std::size_t kLongestShown = 200;
  const std::string_view line = number - 1 < lines.size() ? lines[number - 1] : std::string_view();
  return line.empty() || line.size() > kLongestShown ? ""
                                                     : " That line is `" + printable(line) + "`.";
}

}  // namespace

toml::table parse_toml(std::string_view text, const std::filesystem::path& file) {
  const std::vector<std::string> lines = split(text, '\n');
  check_dots(lines, file);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    fail(ErrorCode::io, "'{}' is not valid TOML at line {}: {}.{}", file.string(), line,
         error.description(), quotation(lines, line));
  }
}

void check_format(std::optional<std::int64_t> format, const std::filesystem::path& file) {
  constexpr std::int64_t kFormat = 1;
  if (!format || *format == kFormat) return;
  fail(ErrorCode::io, "'{}' has format {}, but this release of Gems reads format {}. {}",
       file.string(), *format, kFormat,
       *format > kFormat ? "Upgrade Gems." : "Correct the number.");
}

}  // namespace gems
