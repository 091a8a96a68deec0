#include "runtime/registry/dry_call.h"

#include "runtime/registry/checks.h"

namespace gems {

DryCall::DryCall(const Operator& op, const Call& call) : call_(call) {
  if (op.settle) op.settle(call_, /*is_explained=*/true);
  const Results wanted = prepare(op, call_);
  for (const Result& each : wanted) results_.push_back(Tensor::placeholder(each.shape, each.dtype));
  if (!call_.out) call_.set_outs(results_);
  needs_implementation_ = gems::needs_implementation(call_, wanted);
}

}  // namespace gems
