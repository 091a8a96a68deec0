#include "tools/gems/arguments.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>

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

/// The items of "a.npy,b.npy" or "f32[2,3],none".
std::vector<std::string> items_of(std::string_view list) {
  if (exists(list)) return {std::string(list)};
  std::vector<std::string> items;
  bool is_in_type = false;
  for (const std::string& part : split(list, ',')) {
    if (is_in_type) {
      items.back() += ',' + part;
    } else {
      items.push_back(part);
    }
    is_in_type = std::ranges::count(items.back(), '[') > std::ranges::count(items.back(), ']');
  }
  return items;
}

}  // namespace

void Arguments::Given::read_as(const ParameterInfo& taker) {
  parameter = &taker;
  const ParameterKind kind = taker.kind;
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
    case ParameterKind::tensors: is_list = true; break;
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
  std::vector<const ParameterInfo*> unfilled;
  unfilled.reserve(op.parameters.size());
  for (const ParameterInfo& parameter : op.parameters) unfilled.push_back(&parameter);
  for (const std::string& word : words) {
    const std::string name(name_in(word));
    given_.push_back({.name = name, .text = name.empty() ? word : word.substr(word.find('=') + 1)});
    if (name.empty()) continue;
    given_.back().read_as(parameter_called(op, name));
    std::erase(unfilled, given_.back().parameter);
  }
  auto next = unfilled.begin();
  for (Given& given : given_) {
    if (next == unfilled.end() || (*next)->keyword_only) break;
    if (given.name.empty()) given.read_as(**next++);
  }
}

void Arguments::make_tensors(const std::function<Tensor(const std::string&)>& make) {
  for (Given& given : given_) {
    if (given.is_tensor) given.value = make(given.text);
    if (!given.is_list) continue;
    TensorList list;
    for (const std::string& item : items_of(given.text)) {
      list.push_back(normalized(item) == "none" ? std::nullopt : std::optional(make(item)));
    }
    given.value = std::move(list);
  }
}

void Arguments::load(Device device) {
  make_tensors([&](const std::string& word) {
    if (word.ends_with(']') && !is_file(word)) {
      fail(ErrorCode::usage,
           "'{}' is not an input. Give x.npy, model.safetensors:NAME or a number. Types are for "
           "`gems explain` and `gems compile`.",
           word);
    }
    return read_tensor(word).to(device);
  });
}

void Arguments::imagine() {
  make_tensors([](const std::string& word) {
    const bool has_data = parse_number(word) || is_file(word);
    const Tensor model = has_data ? read_tensor(word) : parse_tensor_type(word);
    // With its memory, a tensor would tie the call to the CPU. Its strides can change the route.
    return Tensor::placeholder(model.shape(), model.dtype())
        .as_strided(model.shape(), model.strides());
  });
}

void Arguments::load_or_imagine(Device device) {
  make_tensors([&](const std::string& word) {
    const bool has_data = parse_number(word) || is_file(word);
    return has_data ? read_tensor(word).to(device) : parse_tensor_type(word);
  });
}

std::vector<Tensor> Arguments::updated() const {
  std::map<const ParameterInfo*, Tensor> in_order;
  for (const Given& given : given_) {
    const auto* tensor = std::get_if<Tensor>(&given.value);
    if (tensor != nullptr && given.parameter->is_updated)
      in_order.emplace(given.parameter, *tensor);
  }
  std::vector<Tensor> tensors;
  tensors.reserve(in_order.size());
  for (const auto& [parameter, tensor] : in_order) tensors.push_back(tensor);
  return tensors;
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
    const std::string value = tensor          ? gems::to_string(*tensor)
                              : given.is_list ? '[' + given.text + ']'
                                              : given.text;
    parts.push_back(given.name.empty() ? value : given.name + '=' + value);
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace gems::cli
