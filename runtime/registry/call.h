#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "gems/call.h"
#include "gems/registry.h"

namespace gems {

/// The inputs, and then the results.
std::vector<Tensor> tensors_of(const Call& call);

/// A call that keeps its lists of arguments and results itself.
class BoundCall : public Call {
 public:
  BoundCall(std::string_view name, std::vector<Argument> list, const Argument& results);
  BoundCall(const BoundCall&) = delete;

 private:
  std::vector<Argument> list_;
  std::vector<Tensor> outs_;
};

/// A call that keeps all that it refers to, but for the operator's name.
class KeptCall : public Call {
 public:
  explicit KeptCall(const Call& original);
  KeptCall(const KeptCall&) = delete;

  void set(std::size_t position, Argument value);
  void set_outs(std::vector<Tensor> results);

 private:
  std::vector<NamedArgument> values_;
  std::vector<Argument> list_;
  std::vector<Tensor> outs_;
};

/// A call with each of its tensors exchanged for another.
class Substitution : public KeptCall {
 public:
  using Exchange = std::function<Tensor(const Tensor&)>;

  /// `for_input` sees them in order, and then `for_result` does.
  Substitution(const Call& original, const Exchange& for_input, const Exchange& for_result);
};

}  // namespace gems
