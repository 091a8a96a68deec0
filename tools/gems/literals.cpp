#include "tools/gems/literals.h"

#include <algorithm>
#include <charconv>

#include "runtime/core/error.h"
#include "runtime/core/text.h"

namespace gems::cli {
namespace {

template <class Number>
std::optional<Number> parse_as(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::invalid_argument || end != text.end()) return std::nullopt;
  if (error == std::errc()) return value;
  fail(ErrorCode::usage, "The number {} does not fit {}.", text, to_string(Scalar(value).dtype()));
}

bool is_enclosed(std::string_view text, char open, char close) {
  return text.starts_with(open) && text.ends_with(close);
}

}  // namespace

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = normalized(text);
  if (word == "true" || word == "1") return true;
  if (word == "false" || word == "0") return false;
  return std::nullopt;
}

std::optional<Scalar> parse_number(std::string_view text) {
  text = trim(text);
  if (const auto integer = parse_as<std::int64_t>(text)) return *integer;
  if (const auto real = parse_as<double>(text)) return *real;
  return parse_boolean(text);
}

std::optional<Dims> parse_integers(std::string_view text) {
  text = trim(text);
  const bool enclosed = is_enclosed(text, '[', ']') || is_enclosed(text, '(', ')');
  std::vector<std::string> items = split(enclosed ? text.substr(1, text.size() - 2) : text, ',');
  if (enclosed && items.back().empty()) items.pop_back();  // As in Python's "[]" and "(8,)".
  Dims list;
  for (const std::string& item : items) {
    const auto integer = parse_as<std::int64_t>(item);
    if (!integer) return std::nullopt;
    list.push_back(*integer);
  }
  return list;
}

DType parse_element_type(std::string_view text) {
  constexpr std::string_view kPyTorch = "torch.";
  text = trim(text);
  if (text.starts_with(kPyTorch)) text.remove_prefix(kPyTorch.size());
  try {
    return parse_dtype(text);
  } catch (const Error& error) {
    std::vector<std::string> names;
    for (int type = 0; type <= static_cast<int>(DType::f64); ++type) {
      names.emplace_back(to_string(static_cast<DType>(type)));
    }
    fail(error.code(), "{}{}", error.what(), suggestion(text, names));
  }
}

Tensor parse_tensor_type(std::string_view text) {
  const std::size_t bracket = std::min(text.find('['), text.size());
  const std::optional<Dims> shape = parse_integers(text.substr(bracket));
  if (bracket == 0 || !shape || std::ranges::any_of(*shape, [](auto size) { return size < 0; })) {
    fail(ErrorCode::usage,
         "'{}' is not a tensor's type. Write one like 'f32[64,1024]' or 'f32[]', in quotes.", text);
  }
  return Tensor::placeholder(*shape, parse_element_type(text.substr(0, bracket)));
}

}  // namespace gems::cli
