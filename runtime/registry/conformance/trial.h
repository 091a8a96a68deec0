#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runtime/registry/conformance/sample.h"
#include "runtime/registry/operator.h"

namespace gems::conformance {

/// A sample with its elements, prepared, and ready to be run any number of times.
class Trial {
 public:
  /// Throws if the operator refuses the call, or it needs no implementation. The arguments must
  /// outlive this.
  Trial(const Operator& op, const Sample& sample);
  Trial(const Trial&) = delete;

  /// On the CPU. It is for routing, and must not be run.
  const Call& call() const { return call_; }
  bool uses(DType type) const;

  /// Has the reference give the right result. This comes first.
  void run_reference();

  /// Gives `run` the call, on fresh copies of its tensors. Says what it did wrong, as a clause;
  /// empty if nothing.
  std::string fault_of(Device device, const std::function<void(const Call&)>& run) const;

 private:
  const Operator& op_;
  const Sample& sample_;
  /// The inputs, and then `out` unless it is one of them.
  std::vector<Specimen> specimens_;
  std::vector<std::string_view> names_;
  std::size_t out_ = 0;
  std::vector<NamedArgument> named_;
  std::vector<Argument> arguments_;
  Call call_;
  std::optional<Specimen> right_;
};

}  // namespace gems::conformance
