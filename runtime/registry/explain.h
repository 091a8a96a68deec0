// What would happen to a call. Nothing here needs a device, or reads an element.
#pragma once

#include "gems/call.h"
#include "runtime/device/target.h"
#include "runtime/registry/registry.h"

namespace gems {

Explanation explain(const Entry& op, Call call, const Where& where);

/// The TTIR of the generic kernels that the call would launch.
std::vector<std::string> trace(const Entry& op, Call call, const Target& target);

}  // namespace gems
