#include "tools/gems/arguments.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "runtime/core/error.h"
#include "runtime/core/text.h"
#include "tools/gems/files/tensor_file.h"
#include "tools/gems/literals.h"

namespace gems::cli {
namespace {

bool exists(std::string_view path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

/// The file in "x.npy" or "model.safetensors:NAME". Empty if `word` has neither form.
std::string_view tensor_file_in(std::string_view word) {
  constexpr std::string_view kBeforeName = ".safetensors:";
  if (const auto at = word.find(kBeforeName); at != std::string_view::npos) {
    return word.substr(0, at + kBeforeName.size() - 1);
  }
  return word.ends_with(".npy") || word.ends_with(".safetensors") ? word : "";
}

bool is_file(std::string_view word) { return !tensor_file_in(word).empty() || exists(word); }

/// The NAME of NAME=VALUE. Empty for any other word, such as the file "lr=0.1.npy".
std::string_view name_in(std::string_view word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string_view::npos || exists(tensor_file_in(word))) return {};
  const std::string_view name = trim(word.substr(0, equals));
  const auto is_of_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return std::ranges::all_of(name, is_of_name) ? name : "";
}

const ParameterInfo& parameter_called(const OperatorInfo& op, std::string_view name) {
  std::vector<std::string> names;
  for (const ParameterInfo& parameter : op.parameters) {
    if (parameter.name == name) return parameter;
    names.push_back(parameter.name);
  }
  fail(ErrorCode::usage, "[{}] There is no parameter '{}'.{} The signature is {}.", op.name, name,
       name == "out" ? " To save the result, use -o." : suggestion(name, names), op.schema);
}

/// A 0-dim tensor, of the type that `torch.tensor` would choose.
Tensor tensor_of(Scalar number) {
  const DType type = is_floating(number.dtype()) ? DType::f32 : number.dtype();
  const Tensor tensor = Tensor::empty({}, type, Device());
  tensor.set({}, number);
  return tensor;
}

Tensor read_tensor(std::string_view word) {
  const std::optional<Scalar> number = parse_number(word);
  return number ? tensor_of(*number) : load_tensor(word);
}

}  // namespace

void Arguments::Given::read_as(ParameterKind kind) {
  const auto take = [&](const auto& parsed) {
    if (parsed) value = *parsed;
    return parsed.has_value();
  };
  if (kind != ParameterKind::text && normalized(text) == "none") {
    value = std::nullopt;
    return;
  }
  switch (kind) {
    case ParameterKind::tensor: is_tensor = true; break;
    case ParameterKind::operand: is_tensor = !take(parse_number(text)); break;
    case ParameterKind::number:
    case ParameterKind::integer:
    case ParameterKind::real: take(parse_number(text)); break;
    case ParameterKind::integers: take(parse_integers(text)); break;
    case ParameterKind::boolean: take(std::optional<Scalar>(parse_boolean(text))); break;
    case ParameterKind::dtype: value = parse_element_type(text); break;
    case ParameterKind::text: break;
  }
}

Arguments::Arguments(const OperatorInfo& op, std::span<const std::string> words) {
  std::vector<ParameterInfo> unfilled = op.parameters;
  for (const std::string& word : words) {
    const std::string name(name_in(word));
    given_.push_back({.name = name, .text = name.empty() ? word : word.substr(word.find('=') + 1)});
    if (name.empty()) continue;
    given_.back().read_as(parameter_called(op, name).kind);
    std::erase_if(unfilled, [&](const ParameterInfo& each) { return each.name == name; });
  }
  auto next = unfilled.begin();
  for (Given& given : given_) {
    if (next == unfilled.end() || next->keyword_only) break;
    if (given.name.empty()) given.read_as(next++->kind);
  }
}

void Arguments::load(Device device) {
  for (Given& given : given_) {
    if (!given.is_tensor) continue;
    if (given.text.ends_with(']') && !is_file(given.text)) {
      fail(ErrorCode::usage,
           "'{}' is not an input. Give x.npy, model.safetensors:NAME or a number. Types are for "
           "`gems explain` and `gems compile`.",
           given.text);
    }
    given.value = read_tensor(given.text).to(device);
  }
}

void Arguments::imagine() {
  for (Given& given : given_) {
    if (!given.is_tensor) continue;
    const bool has_data = parse_number(given.text) || is_file(given.text);
    const Tensor model = has_data ? read_tensor(given.text) : parse_tensor_type(given.text);
    // With its memory, a tensor would tie the call to the CPU. Its strides can change the route.
    given.value = Tensor::placeholder(model.shape(), model.dtype())
                      .as_strided(model.shape(), model.strides());
  }
}

std::vector<NamedArgument> Arguments::for_call() const {
  std::vector<NamedArgument> arguments;
  arguments.reserve(given_.size());
  for (const Given& given : given_) {
    const auto refer_to = [](const auto& value) { return Argument(value); };
    arguments.emplace_back(given.name, std::visit(refer_to, given.value));
  }
  return arguments;
}

std::string Arguments::to_string() const {
  std::vector<std::string> parts;
  for (const Given& given : given_) {
    const auto* tensor = std::get_if<Tensor>(&given.value);
    const std::string value = tensor ? gems::to_string(*tensor) : given.text;
    parts.push_back(given.name.empty() ? value : given.name + '=' + value);
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace gems::cli
