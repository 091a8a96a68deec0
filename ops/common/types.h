#pragma once

#include "runtime/core/error.h"
#include "runtime/registry/call.h"

namespace gems::ops {

/// The type in which values of `type` are computed and accumulated: never one under 32 bits.
constexpr DType widened(DType type) {
  if (size_of(type) >= 4) return type;
  return is_floating(type) ? DType::f32 : DType::i32;
}

inline void require_real(const Call& call, std::string_view what, DType type) {
  if (is_floating(type)) return;
  fail(ErrorCode::invalid_argument, "[{}] {} is {}, but must be f16, bf16, f32 or f64. Cast it.",
       call.op, what, to_string(type));
}

}  // namespace gems::ops
