// The path of one call: check it, finish the empty cases, route it, run it and count it.
#pragma once

#include "runtime/registry/registry.h"

namespace gems {

/// Gives `call.out`, or a new tensor if there is none.
Tensor dispatch(const Entry& op, Call call);

/// Needs `call.out`. On route `generic`, a call like an earlier one of this thread takes no lock,
/// and no heap memory unless it needs a temporary tensor.
void dispatch_into(const Entry& op, Call& call);

}  // namespace gems
