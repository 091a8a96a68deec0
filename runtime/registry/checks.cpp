#include "runtime/registry/checks.h"

#include "runtime/core/overlap.h"
#include "runtime/core/shape.h"

namespace gems {
namespace {

bool coincide(const Tensor& a, const Tensor& b) {
  return a.data() == b.data() && size_of(a.dtype()) == size_of(b.dtype()) &&
         a.shape() == b.shape() && a.strides() == b.strides();
}

/// A placeholder is nowhere.
bool may_overlap(const Tensor& a, const Tensor& b) {
  return a.data() != nullptr && Bytes::of(a).meets(Bytes::of(b));
}

void check_outs(const Call& call, const Results& results) {
  if (call.out_count != results.size()) {
    fail(ErrorCode::usage, "[{}] The call gives {} results, but out has {}.", call.op,
         results.size(), call.out_count);
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Result& result = results[i];
    if (call.out[i].shape() == result.shape && call.out[i].dtype() == result.dtype) continue;
    const bool is_only = results.size() == 1;
    fail(ErrorCode::invalid_argument, "[{}] {} is {}{}, but {} is {}.", call.op,
         is_only ? "The result" : fmt::format("Result {}", i), to_string(result.dtype),
         to_string(result.shape), is_only ? "out" : fmt::format("out[{}]", i),
         to_string(call.out[i]));
  }
}

void check_written(const Operator& op, const Call& call) {
  SmallVector<const Tensor*, 8> written;
  const auto add = [&](const Tensor& tensor, std::string_view name) {
    check_writable(call.op, tensor, name);
    if (overlaps_itself(tensor)) {
      fail(ErrorCode::invalid_argument,
           "[{}] {} has the strides {}, so several results would share one place.", call.op, name,
           to_string(tensor.strides()));
    }
    for (const Tensor* other : written) {
      if (!share_bytes(tensor, *other)) continue;
      fail(ErrorCode::invalid_argument,
           "[{}] {} overlaps another tensor that is written. Give each its own memory.", call.op,
           name);
    }
    written.push_back(&tensor);
  };
  for (const std::size_t i : op.schema.updated()) {
    if (const Tensor* tensor = call.optional_tensor(i))
      add(*tensor, op.schema.parameters()[i].name);
  }
  for (const Tensor& result : call.outs()) add(result, "out");
}

void check_no_input_is_empty(const Call& call) {
  call.for_each_input([&](const Tensor& input) {
    if (input.numel() > 0) return;
    fail(ErrorCode::invalid_argument, "[{}] {} is empty, and the operator has no result for that.",
         call.op, to_string(input));
  });
}

}  // namespace

std::optional<Device> checked_device(const Call& call) {
  const Tensor* last = nullptr;
  call.for_each_tensor([&](const Tensor& tensor) {
    check_has_memory(call.op, tensor);
    if (last && last->device() != tensor.device()) {
      fail(ErrorCode::invalid_argument,
           "[{}] The tensors are on {} and on {}. Move them to one device.", call.op,
           last->device().id(), tensor.device().id());
    }
    last = &tensor;
  });
  return last ? std::optional(last->device()) : std::nullopt;
}

Results prepare(const Operator& op, Call& call) {
  Results results = op.prepare(call);
  if (results.size() > op.schema.results().size() || results.size() < op.schema.least_results()) {
    fail(ErrorCode::usage, "[{}] The operator has prepared {} results, but its schema is {}.",
         call.op, results.size(), op.schema.text());
  }
  call.type = results.empty() ? call.tensor(0).dtype() : results.front().works_in;
  if (call.out) check_outs(call, results);
  check_written(op, call);
  if (!op.takes_empty && needs_implementation(call, results)) check_no_input_is_empty(call);
  return results;
}

bool has_empty_input(const Call& call) {
  bool found = false;
  call.for_each_input([&](const Tensor& input) { found |= input.numel() == 0; });
  return found;
}

bool needs_implementation(const Call& call, const Results& results) {
  if (results.empty()) return !has_empty_input(call);
  return std::ranges::any_of(results, [](const Result& result) {
    return !result.filler && std::ranges::count(result.shape, 0) == 0;
  });
}

bool update_endangers(const Operator& op, const Call& call, const Tensor& input) {
  bool endangers = false;
  for (const std::size_t i : op.schema.updated()) {
    const Tensor* updated = call.optional_tensor(i);
    if (updated == &input) return false;
    endangers |= updated != nullptr && may_overlap(*updated, input);
  }
  return endangers;
}

bool out_endangers_input(const Operator& op, const Call& call) {
  bool endangers = false;
  bool may_coincide = op.in_place != InPlace::no;
  for (const Tensor& result : call.outs()) {
    call.for_each_input([&](const Tensor& input) {
      endangers |= may_overlap(result, input) && !(may_coincide && coincide(input, result));
      may_coincide = op.in_place == InPlace::on_any;
    });
  }
  return endangers;
}

bool is_in_danger(const Operator& op, const Call& call) {
  bool found = out_endangers_input(op, call);
  call.for_each_input([&](const Tensor& input) { found |= update_endangers(op, call, input); });
  return found;
}

}  // namespace gems
