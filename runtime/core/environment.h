// Reading environment variables. A bad value is `bad_setting`, and names the variable.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/core/error.h"
#include "runtime/core/text.h"

namespace gems::env {

/// Trimmed, and empty if unset.
inline std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? trim(value) : "";
}

[[noreturn]] inline void refuse(const char* name, std::string_view valid) {
  fail(ErrorCode::bad_setting, "{} is '{}', but must be {}.", name, variable(name), valid);
}

inline std::int64_t integer(const char* name, std::int64_t least, std::int64_t most,
                            std::int64_t unset) {
  if (variable(name).empty()) return unset;
  const auto value = parse_integer(variable(name));
  if (!value || *value < least || *value > most) {
    refuse(name, fmt::format("a whole number from {} to {}", least, most));
  }
  return *value;
}

template <class T>
T choice(const char* name, std::initializer_list<std::pair<std::string_view, T>> values, T unset) {
  const std::string text = normalized(variable(name));
  if (text.empty()) return unset;
  std::vector<std::string_view> words;
  for (const auto& [word, value] : values) {
    if (word == text) return value;
    words.push_back(word);
  }
  refuse(name, fmt::format("one of {}", fmt::join(words, ", ")));
}

inline bool flag(const char* name, bool unset) {
  return choice<bool>(
      name,
      {{"on", true}, {"off", false}, {"1", true}, {"0", false}, {"true", true}, {"false", false}},
      unset);
}

}  // namespace gems::env
