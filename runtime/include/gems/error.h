#pragma once

#include <stdexcept>
#include <string>

#include "gems/export.h"

namespace gems {

enum class ErrorCode {
  usage = 1,         ///< An unknown name, or arguments that do not fit the signature.
  bad_setting,       ///< An environment variable or an option has a bad value.
  invalid_argument,  ///< A shape, element type or value that the operation cannot take.
  unavailable,       ///< The device, the back end or the compiler is missing.
  no_route,          ///< No implementation accepts the call, or the fallback is forbidden.
  compile_failed,    ///< The kernel is malformed, or the compiler died or timed out.
  io,                ///< A file cannot be read or written, or its contents are bad.
  out_of_memory,
  internal,      ///< A bug in Gems.
  kernel_fault,  ///< A running kernel failed an assertion, or a check of `Options::check_bounds`.
};

/// Every failure in Gems. The message gives the operation, the facts and the way out.
class GEMS_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace gems
