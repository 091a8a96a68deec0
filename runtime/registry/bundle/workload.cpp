#include "runtime/registry/bundle/workload.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "runtime/core/error.h"
#include "runtime/core/text.h"
#include "runtime/kernel/bundle/fields.h"
#include "runtime/kernel/launch_plan.h"
#include "runtime/kernel/toolchain.h"
#include "runtime/registry/checks.h"
#include "runtime/registry/tuning/key.h"

namespace gems {
namespace {

using fields::Field;
using fields::Json;

constexpr auto kPrecisions = std::to_array<std::string_view>({"highest", "high", "medium"});
constexpr auto kAlignment = static_cast<std::int64_t>(LaunchPlan::kAlignment);

class CallWriter {
 public:
  explicit CallWriter(const Router& router) : router_(router), call_(router.call) {}

  /// With `numbers` false, it leaves out those that only take part in the arithmetic.
  std::string line(const Knobs* tuned, bool numbers) const {
    Json json;
    json["format"] = kWorkloadFormat;
    json["op"] = call_.op;
    json["matmul_precision"] = kPrecisions.at(static_cast<int>(settings().matmul_precision));
    json["deterministic"] = settings().deterministic;
    json["arguments"] = Json::object();
    for (std::size_t i = 0; i < call_.arguments.size(); ++i) {
      const ParameterInfo& parameter = router_.op.schema.parameters()[i];
      const Argument& argument = call_.arguments[i];
      const bool is_kept = numbers || argument.number() == nullptr || shapes_the_work(parameter);
      if (is_kept) json["arguments"][parameter.name] = as_json(argument);
    }
    json["results"] = Json::array();
    for (const Tensor& result : call_.outs()) json["results"].push_back(as_json(result));
    if (tuned) {
      json["tuned_for"] = fields::from_bytes(Toolchain(router_.target).name());
      json["tuned"] = fields::from_knobs(*tuned);
    }
    return fields::to_text(json);
  }

 private:
  Json as_json(const Tensor& tensor) const {
    Json json;
    json["type"] = to_string(tensor.dtype());
    json["shape"] = as_json(tensor.shape());
    json["strides"] = as_json(tensor.strides());
    json["misalignment"] = reinterpret_cast<std::uintptr_t>(tensor.data()) % kAlignment;
    // A placeholder is in a place of its own.
    json["place"] = std::ranges::find_if(tensors_,
                                         [&](const Tensor* other) {
                                           return other == &tensor ||
                                                  (tensor.data() && other->data() == tensor.data());
                                         }) -
                    tensors_.begin();
    return json;
  }

  static Json as_json(const Dims& list) {
    return std::vector<std::int64_t>(list.begin(), list.end());
  }

  Json as_json(const Argument& argument) const {
    const Argument::Value& value = argument.value();
    if (const Tensor* tensor = argument.tensor()) return as_json(*tensor);
    if (const auto* list = std::get_if<const Dims*>(&value)) return as_json(**list);
    if (const auto* text = std::get_if<std::string_view>(&value)) return fields::from_bytes(*text);
    Json json;
    if (const Scalar* number = argument.number()) {
      if (number->dtype() == DType::boolean) return number->to_bool();
      if (number->dtype() == DType::i64) return number->to_int();
      json["real"] = fmt::format("{}", number->to_double());  // JSON has no infinity.
    } else if (const auto* type = std::get_if<DType>(&value)) {
      json["dtype"] = to_string(*type);
    } else if (const TensorList* tensors = argument.tensors()) {
      Json& list = json["tensors"] = Json::array();
      for (const auto& each : *tensors) list.push_back(each ? as_json(*each) : Json());
    }
    return json;
  }

  std::vector<const Tensor*> all_tensors() const {
    std::vector<const Tensor*> all;
    call_.for_each_tensor([&](const Tensor& tensor) { all.push_back(&tensor); });
    return all;
  }

  const Router& router_;
  const Call& call_;
  const std::vector<const Tensor*> tensors_ = all_tensors();
};

/// Those of the generic kernels, as far as they can be traced.
std::string keys_of_kernels(const Router& router) {
  std::string keys;
  Target capable = router.target;
  capable.capabilities = {};
  try {
    for (const KernelText& kernel : router.on(capable).trace({Route::generic})) {
      keys += kernel.builtin_key;
    }
  } catch (const Error& error) {
    keys = error.what();  // The call itself will say so.
  }
  return keys;
}

Tensor read_tensor(const Field& json) {
  const Dims shape(json["shape"].integers(0));
  const Tensor model =
      Tensor::placeholder(shape, json["type"].type()).as_strided(shape, json["strides"].integers());
  return at_made_up_address(model, json["place"].integer(0),
                            json["misalignment"].integer(0, kAlignment - 1));
}

double read_real(const Field& json) {
  const std::string text = json.bytes();
  double real = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), real);
  if (error != std::errc() || end != text.data() + text.size()) json.refuse("a real number");
  return real;
}

TensorList read_tensors(const Field& json) {
  TensorList list;
  for (const Field& item : json.items()) {
    list.push_back(item.json().is_null() ? std::nullopt : std::optional(read_tensor(item)));
  }
  return list;
}

NamedArgument read_argument(std::string_view name, const Field& json) {
  const Json& value = json.json();
  if (value.is_null()) return {name, std::nullopt};
  if (value.is_boolean()) return {name, json.flag()};
  if (value.is_number()) return {name, json.integer()};
  if (value.is_string()) return {name, json.bytes()};
  if (value.is_array()) return {name, Dims(json.integers())};
  if (json.has("real")) return {name, read_real(json["real"])};
  if (json.has("dtype")) return {name, json["dtype"].type()};
  if (json.has("tensors")) return {name, read_tensors(json["tensors"])};
  return {name, read_tensor(json)};
}

void read_call(const Field& line, const WorkloadVisitor& visit) {
  const Entry& op = Registry::instance().find(line["op"].bytes());
  const Field given = line["arguments"];
  if (!given.json().is_object()) given.refuse("an object");
  std::vector<NamedArgument> arguments;
  for (const auto& [name, value] : given.json().get_ref<const Json::object_t&>()) {
    arguments.push_back(read_argument(name, Field(value, name)));
  }
  KeptCall call(op.schema.bind(arguments));
  if (op.settle) op.settle(call, /*is_explained=*/true);
  std::vector<Tensor> outs;
  for (const Field& item : line["results"].items()) outs.push_back(read_tensor(item));
  const std::size_t out_count = outs.size();
  call.set_outs(std::move(outs));
  const Results results = prepare(op, call);
  if (out_count != results.size()) line["results"].refuse("one for each result");
  if (!needs_implementation(call, results)) return;
  const bool is_tuned = line.has("tuned");
  visit.call({.op = op,
              .call = call,
              .precision = static_cast<MatmulPrecision>(line["matmul_precision"].word(kPrecisions)),
              .deterministic = line["deterministic"].flag(),
              .tuned_for = is_tuned ? line["tuned_for"].bytes() : "",
              .tuned = is_tuned ? line["tuned"].knobs() : Knobs()});
}

void read_line(std::string_view text, const WorkloadVisitor& visit) {
  const Json json = fields::parse(text);
  const Field line(json, "the line");
  if (const std::int64_t format = line["format"].integer(); format != kWorkloadFormat) {
    fail(ErrorCode::io, "it has the format {}, and this release knows only {}", format,
         kWorkloadFormat);
  }
  line.has("kernel") ? visit.kernel(KernelForms(line)) : read_call(line, visit);
}

}  // namespace

void record_call(const Router& router, const Knobs* tuned) {
  // Another operator may not exist where the bundle is made, so its kernels are recorded instead.
  if (router.op.family.empty() || !router.op.generic) return;
  // A seed or a learning rate changes with each call, and few numbers choose another kernel.
  const CallWriter writer(router);
  if (is_new_to_workload(writer.line(tuned, /*numbers=*/false) + keys_of_kernels(router))) {
    add_to_workload(writer.line(tuned, /*numbers=*/true));
  }
}

void parse_workload(std::string_view text, std::string_view name, const WorkloadVisitor& visit) {
  for (int number = 1; const std::string& line : split(text, '\n')) {
    try {
      if (!line.empty()) read_line(line, visit);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::bad_setting) throw;
      fail(ErrorCode::io, "[bundle] The workload '{}' is refused at line {}: {}.", name, number,
           as_clause(error.what()));
    }
    ++number;
  }
}

}  // namespace gems
