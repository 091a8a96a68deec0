// Failures across a C boundary: a status, and a cause that the thread keeps.
#pragma once

#include <string>
#include <string_view>

#include "gems/plugin.h"

namespace gems {

/// Keeps `cause`, which may be null, and returns `status`.
gems_status record_failure(gems_status status, const char* cause) noexcept;
/// The same for the exception that is being handled.
gems_status record_exception() noexcept;

/// This thread's last cause, valid until its next failure.
const char* last_failure() noexcept;
/// The same, and forgets it, so that it is not taken for that of a later failure.
std::string take_failure();

/// Throws this thread's last cause, as the failure of `who` in `operation`.
[[noreturn, gnu::cold]] void throw_failure(gems_status status, std::string_view operation,
                                           std::string_view who);

/// Calls `body`, and lets no exception out.
template <class Body>
gems_status guarded(const Body& body) noexcept {
  try {
    body();
    return GEMS_OK;
  } catch (...) {
    return record_exception();
  }
}

}  // namespace gems
