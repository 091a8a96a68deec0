// What a running kernel can report, and what it can promise.
#pragma once

#include <string_view>

#include "gems/tl/core.h"

namespace gems::tl {

/// Prints each element of each value, after the program's position and `prefix`.
GEMS_API void device_print(std::string_view prefix, const Values& values = {}, bool hex = false,
                           Location at = Location::current());

/// Makes the launch an error, with `message` and this line, if `condition` is false in a lane where
/// `mask` is true. Unlike Triton's, it needs no debug mode.
GEMS_API void device_assert(const Operand& condition, std::string_view message = "",
                            const Operand& mask = true);

/// Promises that a scalar condition holds. Nothing checks it.
GEMS_API void assume(const Operand& condition);

/// Finishes this program's earlier accesses to memory, in all lanes, before it starts later ones.
GEMS_API void debug_barrier(Location at = Location::current());

}  // namespace gems::tl
