#include "runtime/c/arguments.h"

#include "runtime/c/boundary.h"
#include "runtime/registry/c_tables.h"

namespace gems::c_api {
namespace {

NamedArgument argument_from(const gems_argument& given, Placeholders placeholders) {
  const std::string_view name = or_empty(given.name);
  const auto& as = given.as;
  switch (given.kind) {
    case GEMS_KIND_NONE: return {name, std::nullopt};
    case GEMS_KIND_TENSOR: return {name, tensor_from(*needed(as.tensor, "tensor"), placeholders)};
    case GEMS_KIND_BOOL: return {name, as.boolean};
    case GEMS_KIND_INTEGER: return {name, as.integer};
    case GEMS_KIND_REAL: return {name, as.real};
    case GEMS_KIND_INTEGERS:
      return {name, Dims(needed(as.integers.values, as.integers.count, "values"))};
    case GEMS_KIND_TEXT: return {name, needed(as.text, "text")};
    case GEMS_KIND_DTYPE: return {name, dtype_from(as.dtype)};
    case GEMS_KIND_TENSORS: {
      TensorList list;
      for (const DLTensor* each : needed(as.tensors.values, as.tensors.count, "values")) {
        list.push_back(each ? std::optional(tensor_from(*each, placeholders)) : std::nullopt);
      }
      return {name, list};
    }
    default: refuse(ErrorCode::usage, "{} is not a gems_kind.", given.kind);
  }
}

}  // namespace

std::vector<NamedArgument> arguments_from(const gems_argument* arguments, std::size_t count,
                                          Placeholders placeholders) {
  // A callback that fails and gives no cause must not seem to have given an old one.
  take_failure();
  const auto given = needed(arguments, count, "arguments");
  std::vector<NamedArgument> list;
  list.reserve(count + 1);  // `out` may follow.
  try {
    for (const gems_argument& each : given) list.push_back(argument_from(each, placeholders));
  } catch (const Error& error) {
    refuse(error.code(), "Argument {}: {}", list.size() + 1, error.what());
  }
  return list;
}

void check_result_count(const char* op, std::size_t least, std::size_t most, std::size_t given) {
  if (given >= least && given <= most) return;
  refuse(ErrorCode::usage, "{} has {} result{}, not {}.", op, most, most == 1 ? "" : "s", given);
}

const Entry& operator_for(const char* op, const void* results, std::size_t result_count) {
  const Entry& entry = Registry::instance().find(needed(op, "op"));
  check_result_count(op, entry.schema.least_results(), entry.schema.results().size(), result_count);
  if (result_count > 0) needed(results, "results");
  return entry;
}

TensorList results_from(std::span<const DLTensor> results, Placeholders placeholders) {
  TensorList outs;
  try {
    for (const DLTensor& each : results) outs.emplace_back(tensor_from(each, placeholders));
  } catch (const Error& error) {
    refuse(error.code(), "Result {}: {}", outs.size() + 1, error.what());
  }
  return outs;
}

std::vector<Argument> by_position(const std::vector<NamedArgument>& given) {
  std::vector<Argument> list;
  list.reserve(given.size());
  for (const NamedArgument& each : given) {
    if (!each.name().empty()) {
      refuse(ErrorCode::usage, "Argument {} has the name '{}', but a kernel's go by position.",
             list.size() + 1, each.name());
    }
    list.push_back(each.value());
  }
  return list;
}

}  // namespace gems::c_api
