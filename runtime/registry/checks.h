// What holds for the calls of every operator, whichever implementation serves them.
#pragma once

#include <optional>

#include "runtime/registry/operator.h"

namespace gems {

/// Where the call's tensors are; nothing if it has none. Throws if they are on several devices, or
/// one is a placeholder.
std::optional<Device> checked_device(const Call& call);

/// Has the operator check the call, sets its `type`, and checks `out` against the result.
Result prepare(const Operator& op, Call& call);

/// Whether writing `out` could change an element that the operator has yet to read.
bool out_endangers_input(const Operator& op, const Call& call);

}  // namespace gems
