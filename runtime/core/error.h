#pragma once

#include <fmt/format.h>

#include <utility>

#include "gems/error.h"

namespace gems {

/// Throws an `Error`. The message opens with the operation in brackets, and is whole sentences.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorCode code, fmt::format_string<Args...> text,
                                                 Args&&... args) {
  throw Error(code, fmt::format(text, std::forward<Args>(args)...));
}

}  // namespace gems
