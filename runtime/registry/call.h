#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "gems/argument.h"

namespace gems {

/// One call of an operator: an argument for each parameter of its schema, in that order. The
/// accessors take that position, and trust the schema for the kind.
struct Call {
  std::string_view op;
  std::span<const Argument> arguments;
  /// Null while the operator prepares a call that did not bring one.
  const Tensor* out = nullptr;
  /// The type that the operator works in, once it is prepared. It may differ from that of `out`.
  DType type = DType::f32;

  const Tensor& tensor(std::size_t i) const { return *arguments[i].tensor(); }
  const Tensor* optional_tensor(std::size_t i) const { return arguments[i].tensor(); }
  Scalar number(std::size_t i) const { return *arguments[i].number(); }
  bool flag(std::size_t i) const { return number(i).to_bool(); }
  std::string_view text(std::size_t i) const { return std::get<std::string_view>(value(i)); }

  std::optional<Scalar> optional_number(std::size_t i) const {
    return arguments[i].is_none() ? std::nullopt : std::optional(number(i));
  }
  std::optional<DType> optional_dtype(std::size_t i) const {
    return arguments[i].is_none() ? std::nullopt : std::optional(std::get<DType>(value(i)));
  }
  /// One integer counts as a list of one, and None as an empty list.
  Dims integers(std::size_t i) const {
    if (const Scalar* one = arguments[i].number()) return {one->to_int()};
    return arguments[i].is_none() ? Dims() : *std::get<const Dims*>(value(i));
  }

  template <class Visit>
  void for_each_input(Visit visit) const {
    for (const Argument& argument : arguments) {
      if (const Tensor* input = argument.tensor()) visit(*input);
    }
  }
  /// The inputs, and then `out` if there is one.
  template <class Visit>
  void for_each_tensor(Visit visit) const {
    for_each_input(visit);
    if (out) visit(*out);
  }

 private:
  const Argument::Value& value(std::size_t i) const { return arguments[i].value(); }
};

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
