// The compiler's replies and the cache's entries are fields in fields, each after its length, which
// few mutations would keep right. So their seeds are also written with brackets: "(a)((b)(c))".
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace gems::fuzz {

/// An input that does not start with a bracket stays as it is.
inline std::string with_lengths(std::string_view input) {
  if (!input.starts_with('(')) return std::string(input);
  std::string bytes;
  std::vector<std::size_t> starts;
  for (const char c : input) {
    if (c == '(') {
      starts.push_back(bytes.append(sizeof(std::uint32_t), '\0').size());
    } else if (c == ')' && !starts.empty()) {
      const auto length = static_cast<std::uint32_t>(bytes.size() - starts.back());
      std::memcpy(&bytes[starts.back() - sizeof length], &length, sizeof length);
      starts.pop_back();
    } else {
      bytes += c;
    }
  }
  return bytes;
}

/// The reverse, for fields that hold no brackets. What follows the last field stays as it is.
inline std::string with_brackets(std::string_view bytes) {
  std::uint32_t length = 0;
  if (bytes.copy(reinterpret_cast<char*>(&length), sizeof length) < sizeof length ||
      length > bytes.size() - sizeof length) {
    return std::string(bytes);
  }
  return '(' + with_brackets(bytes.substr(sizeof length, length)) + ')' +
         with_brackets(bytes.substr(sizeof length + length));
}

}  // namespace gems::fuzz
