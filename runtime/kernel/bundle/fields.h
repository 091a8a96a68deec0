// The JSON in bundles and recorded workloads. Whatever reads throws `io` with a clause, to which
// its caller adds the place.
#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gems/dtype.h"

namespace gems::fields {

using Json = nlohmann::json;

/// A name need not be UTF-8, so each byte becomes the character of its number.
Json from_bytes(std::string_view bytes);
Json from_knobs(const std::map<std::string, std::int64_t>& knobs);
/// On one line, in ASCII.
std::string to_text(const Json& json);

/// A value, and what to call it in an error. It refers to both.
class Field {
 public:
  Field(const Json& value, std::string_view name) : value_(&value), name_(name) {}

  const Json& json() const { return *value_; }
  bool has(const char* member) const { return value_->contains(member); }
  Field operator[](const char* member) const;

  bool flag() const;
  std::int64_t integer(std::int64_t least = INT64_MIN, std::int64_t most = INT64_MAX) const;
  std::string bytes() const;
  DType type() const;
  /// Its place among these.
  std::size_t word(std::span<const std::string_view> words) const;
  std::vector<Field> items() const;
  std::vector<std::int64_t> integers(std::int64_t least = INT64_MIN,
                                     std::int64_t most = INT64_MAX) const;
  std::map<std::string, std::int64_t> knobs() const;

  /// `right` is like "a list".
  [[noreturn]] void refuse(std::string_view right) const;

 private:
  const Json* value_;
  std::string_view name_;
};

Json parse(std::string_view text);

}  // namespace gems::fields
