// Calls of operators from a framework that has its own tensors.

#include <list>

#include "gems/random.h"
#include "runtime/c/boundary.h"
#include "runtime/registry/c_tables.h"
#include "runtime/registry/dispatch.h"
#include "runtime/registry/serve.h"

using namespace gems;
using namespace gems::c_api;

namespace {

/// The arguments of one call. Only lists take heap memory of their own.
class DirectCall : public Call {
 public:
  DirectCall(const Schema& schema, std::span<const gems_value> given, Device device)
      : Call{.op = schema.name()}, device_(device) {
    if (given.size() > schema.parameters().size()) {
      refuse(ErrorCode::usage, "There are {} arguments for {}.", given.size(), schema.text());
    }
    tensors_.reserve(std::ranges::count(given, GEMS_KIND_TENSOR, &gems_value::kind));
    for (const Schema::Parameter& parameter : schema.parameters()) {
      const Argument argument =
          list_.size() < given.size() ? kept(given[list_.size()]) : Argument();
      const bool is_given = !argument.is_none() || !parameter.preset;
      list_.push_back(schema.argument_for(parameter, is_given ? &argument : nullptr));
    }
    arguments = list_;
  }

 private:
  Argument kept(const gems_value& value) {
    switch (value.kind) {
      case GEMS_KIND_NONE: return {};
      case GEMS_KIND_TENSOR: return tensors_.emplace_back(tensor_from(value.tensor, device_));
      case GEMS_KIND_BOOL: return value.integer != 0;
      case GEMS_KIND_INTEGER: return value.integer;
      case GEMS_KIND_REAL: return value.real;
      case GEMS_KIND_INTEGERS:
        return integers_.emplace_back(needed(value.integers, value.integer_count, "integers"));
      case GEMS_KIND_TEXT: return needed(value.text, "text");
      case GEMS_KIND_DTYPE: return dtype_from(value.dtype);
      case GEMS_KIND_TENSORS: {
        TensorList& list = lists_.emplace_back();
        for (const gems_view& each : needed(value.tensors, value.tensor_count, "tensors")) {
          list.push_back(each.rank == -1 ? std::nullopt
                                         : std::optional(tensor_from(each, device_)));
        }
        return list;
      }
      default: refuse(ErrorCode::usage, "{} is not a gems_kind.", value.kind);
    }
  }

  Device device_;
  SmallVector<Argument, 16> list_;
  std::vector<Tensor> tensors_;
  std::list<Dims> integers_;
  std::list<TensorList> lists_;
};

struct HostsResults {
  std::string_view op;
  gems_result_source source;
  void* user;
  Device device;

  std::vector<Tensor> operator()(const Results& wanted, Device /*of_inputs*/) const {
    std::vector<Tensor> results;
    results.reserve(wanted.size());
    for (const Result& each : wanted) {
      gems_view view{.dtype = static_cast<gems_dtype>(each.dtype),
                     .rank = static_cast<std::int32_t>(each.shape.size()),
                     .shape = each.shape.data()};
      const gems_status status = source(user, results.size(), &view);
      if (status != GEMS_OK) throw_failure(status, op, "The source of its results");
      results.push_back(tensor_from(view, device));
    }
    return results;
  }
};

}  // namespace

gems_status gems_find_operator(const char* op, gems_operator_handle* handle) {
  return run_as(__func__, [&] {
    needed(handle, "handle");
    *handle = reinterpret_cast<gems_operator_handle>(&Registry::instance().find(needed(op, "op")));
  });
}

gems_status gems_invoke_direct(gems_operator_handle op, gems_device device,
                               const gems_value* arguments, size_t argument_count,
                               gems_result_source source, void* user) {
  return run_as(__func__, [&] {
    take_failure();  // A callback that gives no cause must not seem to have given an old one.
    const auto& entry = *reinterpret_cast<const Entry*>(needed(op, "op"));
    const HostsResults results{entry.schema.name(), needed(source, "source"), user,
                               device_from(device)};
    const DirectCall call(entry.schema, needed(arguments, argument_count, "arguments"),
                          results.device);
    const DeviceScope there(results.device);
    const FallbackScope never(Fallback::error);
    dispatch(entry, call, std::cref(results));
  });
}

void gems_manual_seed(uint64_t seed) { manual_seed(seed); }
