#define TOML_IMPLEMENTATION
#include "runtime/device/toml.h"

#include "runtime/core/error.h"

namespace gems {

toml::table parse_toml(std::string_view text, const std::filesystem::path& file) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    fail(ErrorCode::io, "'{}' is not valid TOML at line {}: {}.", file.string(),
         error.source().begin.line, error.description());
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
