#pragma once

#include <vector>

#include "runtime/registry/operator.h"

namespace gems {

/// A prepared call whose results, if it did not bring them, are placeholders.
class DryCall {
 public:
  DryCall(const Operator& op, const Call& call);

  const Call& call() const { return call_; }
  const std::vector<Tensor>& results() const { return results_; }
  bool needs_implementation() const { return needs_implementation_; }

 private:
  KeptCall call_;
  std::vector<Tensor> results_;
  bool needs_implementation_ = false;
};

}  // namespace gems
