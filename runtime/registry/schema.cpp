#include "runtime/registry/schema.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "runtime/core/error.h"
#include "runtime/core/escape.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/text.h"

namespace gems {
namespace {

struct KindNames {
  std::string_view in_schema;
  std::string_view in_words;
};

constexpr std::size_t kLongestSchema = 16384;
/// An operator's name becomes a folder's.
constexpr std::size_t kLongestName = 255;

/// In the order of `ParameterKind`.
constexpr std::array<KindNames, 10> kKinds{{{"Tensor", "a tensor"},
                                            {"Tensor|Scalar", "a tensor or a number"},
                                            {"Scalar", "a number"},
                                            {"int", "an integer"},
                                            {"int[]", "a list of integers"},
                                            {"float", "a number"},
                                            {"bool", "true or false"},
                                            {"str", "a text"},
                                            {"ScalarType", "an element type"},
                                            {"Tensor[]", "a list of tensors"}}};

/// Whether `text` is lower-case letters, digits, underscores and `others`.
bool is_name(std::string_view text, std::string_view others) {
  const auto fits = [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_' ||
           others.find(c) != std::string_view::npos;
  };
  return !text.empty() && std::ranges::all_of(text, fits);
}

/// Up to the first comma that is in no list and no text.
std::size_t length_of_parameter(std::string_view text) {
  std::size_t end = 0;
  while ((end = text.find_first_of(",[\"'", end)) != std::string_view::npos && text[end] != ',') {
    end = text.find(text[end] == '[' ? ']' : text[end], end + 1);
    if (end != std::string_view::npos) ++end;
  }
  return std::min(end, text.size());
}

/// From "0, 1". Null if it is malformed.
std::shared_ptr<const Dims> parse_list(std::string_view text) {
  auto list = std::make_shared<Dims>();
  if (trim(text).empty()) return list;
  for (const std::string& item : split(text, ',')) {
    const auto value = parse_integer(item);
    if (!value) return nullptr;
    list->push_back(*value);
  }
  return list;
}

std::optional<Argument> parse_preset(std::string_view text) {
  if (text == "None") return std::optional<Argument>(std::in_place);
  if (text == "True" || text == "False") return text == "True";
  if (text.size() >= 2 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0]) {
    return text.substr(1, text.size() - 2);
  }
  if (const auto integer = parse_integer(text)) return *integer;
  double real = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), real);
  if (error == std::errc() && end == text.end()) return real;
  return std::nullopt;
}

/// From "int[]? dim=None".
std::optional<Schema::Parameter> parse_parameter(std::string_view text) {
  const std::size_t space = text.find(' ');
  if (space == std::string_view::npos) return std::nullopt;
  std::string_view type = text.substr(0, space);
  const std::string_view rest = text.substr(space + 1);
  const std::size_t equals = rest.find('=');

  Schema::Parameter parameter{};
  parameter.name = trim(rest.substr(0, equals));
  parameter.admits_none = type.ends_with('?');
  if (parameter.admits_none) type.remove_suffix(1);
  parameter.is_updated = type.starts_with("Tensor(") && type.ends_with("!)");
  if (parameter.is_updated) type = "Tensor";
  parameter.admits_gaps = type == "Tensor?[]";
  if (parameter.admits_gaps) type = "Tensor[]";
  const auto* kind = std::ranges::find(kKinds, type, &KindNames::in_schema);
  if (kind == kKinds.end() || !is_name(normalized(parameter.name), "")) return std::nullopt;
  parameter.kind = static_cast<ParameterKind>(kind - kKinds.begin());
  if (equals == std::string_view::npos) return parameter;
  const std::string_view preset = trim(rest.substr(equals + 1));
  if (preset.starts_with('[') && preset.ends_with(']')) {
    parameter.preset_list = parse_list(preset.substr(1, preset.size() - 2));
    if (parameter.preset_list) parameter.preset = *parameter.preset_list;
  } else {
    parameter.preset = parse_preset(preset);
  }
  return parameter.preset ? std::optional(parameter) : std::nullopt;
}

bool is_of_kind(const Argument& given, const Schema::Parameter& parameter) {
  const Scalar* number = given.number();
  const bool is_tensor = given.tensor() != nullptr;
  const bool is_number = number != nullptr;
  const bool is_integer = is_number && number->dtype() == DType::i64;
  switch (parameter.kind) {
    case ParameterKind::tensor: return is_tensor;
    case ParameterKind::operand: return is_tensor || is_number;
    case ParameterKind::number:
    case ParameterKind::real: return is_number;
    case ParameterKind::integer: return is_integer;
    case ParameterKind::integers:
      return is_integer || std::holds_alternative<const Dims*>(given.value());
    case ParameterKind::boolean: return is_number && number->dtype() == DType::boolean;
    case ParameterKind::text: return std::holds_alternative<std::string_view>(given.value());
    case ParameterKind::dtype: return std::holds_alternative<DType>(given.value());
    case ParameterKind::tensors:
      return given.tensors() != nullptr &&
             (parameter.admits_gaps ||
              std::ranges::all_of(*given.tensors(), &std::optional<Tensor>::has_value));
  }
  return false;
}

std::string describe(const Argument& given) {
  struct Words {
    std::string operator()(std::monostate) const { return "None"; }
    std::string operator()(const Tensor* tensor) const { return to_string(*tensor); }
    std::string operator()(const TensorList* list) const {
      std::vector<std::string> items;
      for (const auto& each : *list) items.push_back(each ? to_string(*each) : "None");
      return fmt::format("[{}]", fmt::join(items, ", "));
    }
    std::string operator()(const Dims* list) const { return to_string(*list); }
    std::string operator()(std::string_view text) const { return fmt::format("'{}'", text); }
    std::string operator()(DType type) const { return std::string(to_string(type)); }
    std::string operator()(Scalar number) const {
      if (number.dtype() == DType::f64) return fmt::format("{:#}", number.to_double());
      if (number.dtype() == DType::i64) return fmt::to_string(number.to_int());
      return fmt::to_string(number.to_bool());
    }
  };
  return std::visit(Words(), given.value());
}

}  // namespace

Schema::Schema(std::string_view text) : text_(std::make_shared<const std::string>(trim(text))) {
  constexpr std::string_view kArrow = ") -> ";
  text = *text_;
  name_ = text.substr(0, text.find('('));
  if (text.size() > kLongestSchema) {
    fail(ErrorCode::usage, "[{:.40}] The schema has {} characters, and the limit is {}.",
         printable(name_), text.size(), kLongestSchema);
  }
  const std::size_t arrow = text.rfind(kArrow);
  if (name_.empty() || arrow == std::string_view::npos || arrow <= name_.size())
    refuse("The schema is malformed: it must be like 'name(Tensor input) -> Tensor'.");
  if (!is_name(name_, ":"))
    refuse("An operator's name must be lower-case letters, digits, _ and :.");
  if (name_.size() > kLongestName) {
    refuse(fmt::format("The name has {} characters, and the limit is {}.", name_.size(),
                       kLongestName));
  }
  parse_parameters(text.substr(name_.size() + 1, arrow - name_.size() - 1));
  parse_results(text.substr(arrow + kArrow.size()));
}

void Schema::parse_parameters(std::string_view text) {
  for (bool keyword_only = false; !text.empty();) {
    const std::size_t comma = length_of_parameter(text);
    const std::string_view part = trim(text.substr(0, comma));
    text.remove_prefix(std::min(comma + 1, text.size()));
    if (part == "*") {
      keyword_only = true;
      continue;
    }
    auto parameter = parse_parameter(part);
    if (!parameter) refuse(fmt::format("The parameter '{}' is malformed.", part));
    if (parameter->name == "out" ||
        std::ranges::count(parameters_, parameter->name, &Parameter::name) > 0) {
      refuse(fmt::format("The name '{}' is taken.", parameter->name));
    }
    parameter->keyword_only = keyword_only;
    if (parameter->preset) checked(*parameter, *parameter->preset);
    if (parameter->is_updated) updated_.push_back(parameters_.size());
    parameters_.push_back(std::move(*parameter));
  }
}

void Schema::parse_results(std::string_view text) {
  if (text.starts_with('(') && text.ends_with(')')) text = trim(text.substr(1, text.size() - 2));
  for (const std::string& result : text.empty() ? std::vector<std::string>() : split(text, ',')) {
    const std::size_t space = std::min(result.find(' '), result.size());
    const std::string type = result.substr(0, space);
    const std::string_view name = trim(std::string_view(result).substr(space));
    const bool is_sure = type == "Tensor" && least_results_ == results_.size();
    if (!(is_sure || type == "Tensor?") || !(name.empty() || is_name(name, ""))) {
      refuse(fmt::format("The schema is malformed: it cannot give '{}'.", result));
    }
    results_.emplace_back(name);
    if (is_sure) ++least_results_;
  }
  const bool starts_with_tensor = !parameters_.empty() && !parameters_[0].admits_none &&
                                  parameters_[0].kind == ParameterKind::tensor;
  if (least_results_ == 0 && (updated_.empty() || !starts_with_tensor)) {
    refuse("The schema is malformed: to give nothing, it must start with a Tensor and update one.");
  }
}

BoundCall Schema::bind(std::span<const NamedArgument> arguments) const {
  // The last place is that of `out`.
  SmallVector<const Argument*, 8> given(parameters_.size() + 1, nullptr);
  for (const NamedArgument& each : arguments) {
    if (each.name().empty()) continue;
    if (std::exchange(given[position_of(each.name())], &each.value()) != nullptr) {
      refuse(fmt::format("'{}' is given twice.", each.name()));
    }
  }
  std::size_t next = 0;
  for (const NamedArgument& each : arguments) {
    if (!each.name().empty()) continue;
    while (next < parameters_.size() && given[next]) ++next;
    if (next == parameters_.size() || parameters_[next].keyword_only) {
      refuse(fmt::format("There is one positional argument too many: {}.", describe(each.value())));
    }
    given[next] = &each.value();
  }

  std::vector<Argument> list;
  list.reserve(parameters_.size());
  for (const Parameter& parameter : parameters_) {
    list.push_back(argument_for(parameter, given[list.size()]));
  }
  const Argument* out = given.back();
  if (!out) return {name_, std::move(list), {}};
  const bool is_list = out->tensors() != nullptr || least_results_ > 1;
  const ParameterKind kind = is_list ? ParameterKind::tensors : ParameterKind::tensor;
  return {name_, std::move(list), checked({{"out", kind}, /*admits_none=*/true}, *out)};
}

Argument Schema::argument_for(const Parameter& parameter, const Argument* given) const {
  if (given) return checked(parameter, *given);
  if (!parameter.preset) refuse(fmt::format("'{}' is missing.", parameter.name));
  return *parameter.preset;
}

Argument Schema::checked(const Parameter& parameter, const Argument& given) const {
  if (is_of_kind(given, parameter) || (given.is_none() && parameter.admits_none)) return given;
  const auto* text = std::get_if<std::string_view>(&given.value());
  if (text && parameter.kind == ParameterKind::dtype) return parse_dtype(*text);
  // An empty list has no kind of its own.
  const auto& no_tensors = immortal<TensorList>();
  const auto* list = std::get_if<const Dims*>(&given.value());
  if (list && (*list)->empty() && parameter.kind == ParameterKind::tensors) return no_tensors;
  refuse(fmt::format("'{}' must be {}, not {}.", parameter.name,
                     kKinds.at(static_cast<std::size_t>(parameter.kind)).in_words,
                     describe(given)));
}

std::size_t Schema::position_of(std::string_view parameter) const {
  const auto found = std::ranges::find(parameters_, parameter, &Parameter::name);
  if (found != parameters_.end() || parameter == "out") return found - parameters_.begin();
  std::vector<std::string> names;
  names.reserve(parameters_.size());
  for (const Parameter& each : parameters_) names.push_back(each.name);
  refuse(fmt::format("There is no parameter '{}'.{}", parameter, suggestion(parameter, names)));
}

void Schema::refuse(std::string_view problem) const {
  fail(ErrorCode::usage, "[{}] {} The signature is {}.", name_, problem, *text_);
}

}  // namespace gems
