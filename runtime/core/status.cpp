#include "runtime/core/status.h"

#include <new>

#include "runtime/core/error.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/text.h"

namespace gems {
namespace {

static_assert(GEMS_USAGE == static_cast<int>(ErrorCode::usage) &&
              GEMS_KERNEL_FAULT == static_cast<int>(ErrorCode::kernel_fault));

struct Cause : std::string {};

/// Points into the thread's `Cause`, or to a literal.
thread_local const char* last_cause = "";

}  // namespace

gems_status record_failure(gems_status status, const char* cause) noexcept {
  try {
    last_cause = per_thread<Cause>().assign(cause ? cause : "").c_str();
  } catch (const std::exception&) {
    last_cause = "There is no memory to keep the cause.";
  }
  return status;
}

gems_status record_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return record_failure(static_cast<gems_status>(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    return record_failure(GEMS_OUT_OF_MEMORY, "There is not enough memory.");
  } catch (const std::exception& error) {
    return record_failure(GEMS_INTERNAL, error.what());
  } catch (...) {
    return record_failure(GEMS_INTERNAL, "An exception of an unknown type was thrown.");
  }
}

const char* last_failure() noexcept { return last_cause; }

std::string take_failure() { return std::string(trim(std::exchange(last_cause, ""))); }

void throw_failure(gems_status status, std::string_view operation, std::string_view who) {
  const bool is_known = status >= GEMS_USAGE && status <= GEMS_KERNEL_FAULT;
  const auto code = is_known ? static_cast<ErrorCode>(status) : ErrorCode::unavailable;
  const std::string cause = take_failure();
  if (cause.empty())
    fail(code, "[{}] {} failed with status {}, and gave no cause.", operation, who, status);
  // One of our own messages is whole already.
  if (cause.starts_with('[') || code == ErrorCode::bad_setting) throw Error(code, cause);
  fail(code, "[{}] {} failed: {}.", operation, who, as_clause(cause));
}

}  // namespace gems
