#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "gems/call.h"
#include "gems/registry.h"

namespace gems {

/// A call that keeps its list of arguments itself.
class BoundCall : public Call {
 public:
  BoundCall(std::string_view name, std::vector<Argument> list, const Tensor* result)
      : Call{.op = name, .out = result}, list_(std::move(list)) {
    arguments = list_;
  }
  BoundCall(const BoundCall&) = delete;

 private:
  std::vector<Argument> list_;
};

/// A call that keeps all that it refers to, but for the operator's name. It must have its `out`.
class KeptCall : public Call {
 public:
  explicit KeptCall(const Call& original) : Call(original), out_(*original.out) {
    for (const Argument& argument : arguments) {
      list_.push_back(values_.emplace_back("", argument).value());
    }
    arguments = list_;
    out = &out_;
  }
  KeptCall(const KeptCall&) = delete;

 private:
  std::vector<NamedArgument> values_;
  std::vector<Argument> list_;
  Tensor out_;
};

/// A call with each of its tensors exchanged for another, which this object keeps.
class Substitution : public Call {
 public:
  Substitution(const Call& original, const std::function<Tensor(const Tensor&)>& for_input,
               Tensor result)
      : Call(original), list_(arguments.begin(), arguments.end()), out_(std::move(result)) {
    inputs_.reserve(list_.size());
    for (Argument& argument : list_) {
      if (argument.tensor()) argument = inputs_.emplace_back(for_input(*argument.tensor()));
    }
    arguments = list_;
    out = &out_;
  }
  Substitution(const Substitution&) = delete;

 private:
  std::vector<Argument> list_;
  std::vector<Tensor> inputs_;
  Tensor out_;
};

}  // namespace gems
