#include "runtime/registry/call.h"

namespace gems {

std::vector<Tensor> tensors_of(const Call& call) {
  std::vector<Tensor> tensors;
  call.for_each_tensor([&](const Tensor& tensor) { tensors.push_back(tensor); });
  return tensors;
}

BoundCall::BoundCall(std::string_view name, std::vector<Argument> list, const Argument& results)
    : Call{.op = name, .out = results.tensor()}, list_(std::move(list)) {
  arguments = list_;
  if (!results.tensors()) return;
  results.for_each_tensor([&](const Tensor& result) { outs_.push_back(result); });
  out = outs_.data();
  out_count = outs_.size();
}

KeptCall::KeptCall(const Call& original) : Call(original) {
  values_.reserve(arguments.size());
  list_.reserve(arguments.size());
  for (const Argument& argument : arguments) {
    list_.push_back(values_.emplace_back("", argument).value());
  }
  arguments = list_;
  set_outs({original.outs().begin(), original.outs().end()});
}

void KeptCall::set(std::size_t position, Argument value) {
  values_[position] = {"", value};
  list_[position] = values_[position].value();
}

void KeptCall::set_outs(std::vector<Tensor> results) {
  outs_ = std::move(results);
  out = outs_.empty() ? nullptr : outs_.data();
  out_count = outs_.size();
}

Substitution::Substitution(const Call& original, const Exchange& for_input,
                           const Exchange& for_result)
    : KeptCall(original) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (const Tensor* input = original.optional_tensor(i)) set(i, for_input(*input));
    if (!arguments[i].tensors()) continue;
    TensorList list = original.tensors(i);
    for (std::optional<Tensor>& each : list) {
      if (each) each = for_input(*each);
    }
    set(i, list);
  }
  std::vector<Tensor> results;
  for (const Tensor& result : original.outs()) results.push_back(for_result(result));
  set_outs(std::move(results));
}

}  // namespace gems
