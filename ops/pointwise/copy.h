#pragma once

#include "runtime/registry/operator.h"

namespace gems::ops::pointwise {

/// The identity, between any two types. With `src`, it gives that in the shape and type of `input`.
Operator copy_operator();

}  // namespace gems::ops::pointwise
