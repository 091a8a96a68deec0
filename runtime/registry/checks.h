// What holds for the calls of every operator, whichever implementation serves them.
#pragma once

#include <optional>

#include "runtime/registry/operator.h"

namespace gems {

/// Where the call's tensors are; nothing if it has none. Throws if they are on several devices, or
/// one is a placeholder.
std::optional<Device> checked_device(const Call& call);

/// Has the operator check the call, sets its `type`, and checks `out` against the results.
Results prepare(const Operator& op, Call& call);

bool has_empty_input(const Call& call);

/// False if there is nothing to do but to set the results that have a filler.
bool needs_implementation(const Call& call, const Results& results);

/// Whether the operator only reads this input, and updates another that may overlap it.
bool update_endangers(const Operator& op, const Call& call, const Tensor& input);

/// Whether writing a result could change an element that the operator has yet to read.
bool out_endangers_input(const Operator& op, const Call& call);

/// Either of those, for any input.
bool is_in_danger(const Operator& op, const Call& call);

}  // namespace gems
