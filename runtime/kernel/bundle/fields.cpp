#include "runtime/kernel/bundle/fields.h"

#include <algorithm>

#include "runtime/core/error.h"
#include "runtime/core/user_text.h"

namespace gems::fields {

Json from_bytes(std::string_view bytes) {
  std::string utf8;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80) utf8 += static_cast<char>(0xc0 | byte >> 6);
    utf8 += static_cast<char>(byte >= 0x80 ? byte & 0xbf : byte);
  }
  return utf8;
}

Json from_knobs(const std::map<std::string, std::int64_t>& knobs) { return knobs; }

std::string to_text(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

Json parse(std::string_view text) {
  constexpr std::size_t kDeepest = 32;
  if (too_deep_at(text, kDeepest)) fail(ErrorCode::io, "it nests more than {} deep", kDeepest);
  Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!json.is_object()) fail(ErrorCode::io, "it is not an object in JSON");
  return json;
}

void Field::refuse(std::string_view right) const {
  fail(ErrorCode::io, "'{}' is not {}", name_, right);
}

Field Field::operator[](const char* member) const {
  if (!has(member)) fail(ErrorCode::io, "'{}' has no '{}'", name_, member);
  return {*value_->find(member), member};
}

bool Field::flag() const {
  if (!value_->is_boolean()) refuse("true or false");
  return value_->get<bool>();
}

std::int64_t Field::integer(std::int64_t least, std::int64_t most) const {
  const bool fits = value_->is_number_integer() &&
                    (!value_->is_number_unsigned() || value_->get<std::uint64_t>() <= INT64_MAX);
  const std::int64_t value = fits ? value_->get<std::int64_t>() : 0;
  if (!fits || value < least || value > most) {
    refuse(fmt::format("a whole number from {} to {}", least, most));
  }
  return value;
}

std::string Field::bytes() const {
  if (!value_->is_string()) refuse("a text");
  std::string bytes;
  unsigned high_bits = 0;  // The parser has checked that it is UTF-8.
  for (const unsigned char unit : value_->get_ref<const std::string&>()) {
    if (unit > 0xc3) refuse("a text of characters up to U+00FF");
    if (unit >= 0xc0) {
      high_bits = (unit & 3) << 6;
    } else {
      bytes += static_cast<char>(unit < 0x80 ? unit : high_bits | (unit & 0x3f));
    }
  }
  return bytes;
}

DType Field::type() const {
  const std::string name = bytes();
  for (int number = 0; number <= static_cast<int>(DType::f64); ++number) {
    if (to_string(static_cast<DType>(number)) == name) return static_cast<DType>(number);
  }
  refuse("an element type");
}

std::size_t Field::word(std::span<const std::string_view> words) const {
  const auto found = std::ranges::find(words, bytes());
  if (found == words.end()) refuse(fmt::format("one of {}", fmt::join(words, ", ")));
  return found - words.begin();
}

std::vector<Field> Field::items() const {
  if (!value_->is_array()) refuse("a list");
  std::vector<Field> all;
  for (const Json& item : *value_) all.emplace_back(item, name_);
  return all;
}

std::vector<std::int64_t> Field::integers(std::int64_t least, std::int64_t most) const {
  std::vector<std::int64_t> all;
  for (const Field& item : items()) all.push_back(item.integer(least, most));
  return all;
}

std::map<std::string, std::int64_t> Field::knobs() const {
  if (!value_->is_object()) refuse("an object");
  std::map<std::string, std::int64_t> all;
  for (const auto& [name, value] : value_->get_ref<const Json::object_t&>()) {
    all.emplace(name, Field(value, name_).integer());
  }
  return all;
}

}  // namespace gems::fields
