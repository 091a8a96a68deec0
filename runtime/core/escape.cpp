#include "runtime/core/escape.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

namespace gems {
namespace {

/// ASCII's, or one from U+0080 to U+009F, on which terminals act too.
bool is_control(std::string_view character) {
  return character < " " || character == "\x7f" ||
         (character >= "\xc2\x80" && character <= "\xc2\x9f");
}

std::string escape(char byte) {
  switch (byte) {
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    default: return fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  }
}

}  // namespace

std::size_t character_length(std::string_view text) {
  constexpr std::array<char32_t, 5> kLeastOfLength{0, 0, 0x80, 0x800, 0x10000};
  if (text.empty()) return 0;
  const auto first = static_cast<unsigned char>(text.front());
  const std::size_t length = std::countl_one(first);
  if (length == 0) return 1;
  if (length == 1 || length > std::min<std::size_t>(text.size(), 4)) return 0;
  char32_t code = first & (0x7f >> length);
  for (const unsigned char byte : text.substr(1, length - 1)) {
    if (std::countl_one(byte) != 1) return 0;
    code = (code << 6) | (byte & 0x3f);
  }
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= kLeastOfLength[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view character = text.substr(0, character_length(text));
    const bool is_shown = !character.empty() && !is_control(character);
    result += is_shown ? std::string(character) : escape(text.front());
    text.remove_prefix(is_shown ? character.size() : 1);
  }
  return result;
}

std::string printable_lines(std::string_view text) {
  std::string result;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    result += printable(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return result + printable(text);
}

std::string shell_quoted(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? R"('\'')" : std::string(1, c);
  return word + "'";
}

}  // namespace gems
