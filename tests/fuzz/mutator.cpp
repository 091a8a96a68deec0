#include "tests/fuzz/mutator.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace gems::fuzz {
namespace {

using Parts = std::vector<std::string_view>;

bool is_digit(unsigned char c) { return std::isdigit(c) != 0; }
bool is_of_word(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; }

/// Words, numbers and single other characters. "4x8xf32" has five.
Parts tokens_in(std::string_view text) {
  Parts tokens;
  while (!text.empty()) {
    const bool follows_number = !tokens.empty() && is_digit(tokens.back().front());
    const bool is_word = (is_of_word(text[0]) && !follows_number) || text[0] == '%';
    const auto* end = text.begin() + 1;
    if (is_word) end = std::find_if_not(end, text.end(), is_digit(text[0]) ? is_digit : is_of_word);
    tokens.emplace_back(text.begin(), end);
    text.remove_prefix(tokens.back().size());
  }
  return tokens;
}

Parts lines_in(std::string_view text) {
  Parts lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

/// Empty for what is no word.
std::string kind_of(std::string_view token) {
  if (is_digit(token.front())) return "number";
  if (token.front() == '%') return "value";
  if (token.size() == 1) return "";
  if (const auto dot = token.find('.'); dot != std::string_view::npos) {
    return std::string(token.substr(0, dot + 1));
  }
  return is_digit(token.back()) || token.starts_with("f8") ? "type" : "word";
}

std::string joined(const Parts& parts) {
  std::string text;
  for (const std::string_view part : parts) text += part;
  return text;
}

const auto& any_of(const auto& items, std::minstd_rand& random) {
  return items[random() % items.size()];
}

}  // namespace

Mutator::Mutator(const std::vector<std::string>& seeds) {
  std::set<std::string_view> words;
  for (const std::string& seed : seeds) {
    for (const std::string_view token : tokens_in(seed)) words.insert(token);
    for (const std::string_view line : lines_in(seed)) lines_.emplace_back(line);
  }
  for (const std::string_view word : words) words_by_kind_[kind_of(word)].emplace_back(word);
  words_by_kind_["number"] = {"0",
                              "1",
                              "2",
                              "3",
                              "4",
                              "8",
                              "16",
                              "32",
                              "64",
                              "256",
                              "-1",
                              "1048576",
                              "2147483647",
                              "2147483648",
                              "4294967296",
                              "4611686018427387904",
                              "9223372036854775807",
                              "18446744073709551615"};
}

std::string Mutator::mutated(std::string_view text, std::minstd_rand& random) const {
  Parts lines = lines_in(text);
  if (lines.empty()) return any_of(lines_, random);
  const auto line = lines.begin() + static_cast<std::ptrdiff_t>(random() % lines.size());
  switch (random() % 12) {
    case 0: lines.erase(line); break;
    case 1: lines.insert(line, any_of(lines_, random)); break;
    case 2: std::swap(*line, lines[random() % lines.size()]); break;
    default: return with_other_word(text, random);
  }
  return joined(lines);
}

std::string Mutator::with_other_word(std::string_view text, std::minstd_rand& random) const {
  Parts tokens = tokens_in(text);
  std::map<std::string, std::vector<std::size_t>> places_by_kind;
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < tokens.size(); ++place) {
    const std::string kind = kind_of(tokens[place]);
    if (kind.empty()) continue;
    places_by_kind[kind].push_back(place);
    places.push_back(place);
  }
  if (places.empty()) return std::string(text) + any_of(lines_, random);

  const std::size_t place = any_of(places, random);
  const std::string_view old = tokens[place];
  const std::string kind = kind_of(old);
  const auto known = words_by_kind_.find(kind);
  const bool is_local = kind == "value" || known == words_by_kind_.end();
  tokens[place] = is_local ? tokens[any_of(places_by_kind[kind], random)]
                           : std::string_view(any_of(known->second, random));
  // A size or a type mostly has to change wherever it stands.
  if (!is_local && random() % 2 == 0)
    std::ranges::replace(tokens, old, std::string_view(tokens[place]));
  return joined(tokens);
}

}  // namespace gems::fuzz
