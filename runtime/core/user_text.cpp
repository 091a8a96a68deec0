#include "runtime/core/user_text.h"

#include <algorithm>

#include "runtime/core/error.h"
#include "runtime/core/escape.h"
#include "runtime/core/file.h"
#include "runtime/core/text.h"

namespace gems {
namespace {

namespace fs = std::filesystem;

std::string with_plain_line_ends(std::string_view text) {
  std::string result;
  for (std::size_t end = 0; (end = text.find('\r')) != std::string_view::npos;) {
    result.append(text.substr(0, end)).push_back('\n');
    text.remove_prefix(end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
  }
  return result.append(text);
}

void check_encoding(std::string_view text, const fs::path& file) {
  const auto refuse = [&](std::string_view cause) {
    fail(ErrorCode::io, "'{}' is not text in UTF-8: {}. Save it as UTF-8.", file.string(), cause);
  };
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) refuse("it is in UTF-16");
  for (std::size_t at = 0, length = 0; at < text.size(); at += length) {
    length = character_length(text.substr(at));
    if (text[at] == '\0') {
      refuse(fmt::format("line {} has a zero byte, as UTF-16 has", line_at(text, at)));
    } else if (length == 0) {
      refuse(
          fmt::format("line {} has the byte {}", line_at(text, at), printable(text.substr(at, 1))));
    }
  }
}

/// The position of the quote that ends the string which starts at `start`, or past the text.
std::size_t end_of_string(std::string_view text, std::size_t start) {
  std::size_t end = start + 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return end;
}

}  // namespace

std::string read_text(const fs::path& file, std::size_t most_bytes) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  std::string text = with_plain_line_ends(read_file(file, most_bytes));
  check_encoding(text, file);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

std::vector<std::string> names_in_list(std::string_view list) {
  constexpr std::string_view kSeparators = ",;[] \t\r\n";
  std::vector<std::string> names;
  while (!(list = trim(list)).empty()) {
    const char first = list.front();
    const bool is_quoted = first == '"' || first == '\'';
    if (is_quoted) list.remove_prefix(1);
    const std::size_t end = is_quoted      ? list.find(first)
                            : first == '#' ? list.find_first_of("\r\n")
                                           : list.find_first_of(kSeparators);
    const std::string name = normalized(list.substr(0, end));
    if (first != '#' && !name.empty()) names.push_back(name);
    list = end == std::string_view::npos ? "" : list.substr(end + 1);
  }
  return names;
}

std::optional<std::size_t> too_deep_at(std::string_view text, std::size_t most) {
  std::string open;
  for (std::size_t at = 0; at < text.size(); ++at) {
    switch (text[at]) {
      case '"': at = end_of_string(text, at); break;
      case '/':
        if (text.substr(at).starts_with("//")) {
          at = std::min(text.find_first_of("\r\n", at), text.size());
        }
        break;
      case '(':
      case '[':
      case '{':
      case '<':
        open.push_back(text[at]);
        if (open.size() > most) return at;
        break;
      // An angle bracket may also be part of "->", or compare two things.
      case '>':
        if (open.ends_with('<') && text[at - 1] != '-') open.pop_back();
        break;
      case ')':
      case ']':
      case '}':
        while (open.ends_with('<')) open.pop_back();
        if (!open.empty()) open.pop_back();
        break;
      default: break;
    }
  }
  return std::nullopt;
}

std::size_t line_at(std::string_view text, std::size_t position) {
  return 1 + std::ranges::count(text.substr(0, position), '\n');
}

}  // namespace gems
