// What the language knows about element types, beyond gems/tl/type.h.
#pragma once

#include "gems/tl/type.h"

namespace gems::tl {

/// Its name in TTIR, where integers have no sign.
std::string_view ttir_name(Type type);

/// Booleans are, too.
bool is_unsigned(Type type);
inline bool is_fp8(Type type) { return is_floating(type) && size_of(type) == 1; }

/// The integers of so many bytes.
Type signed_type(std::size_t size);
Type unsigned_type(std::size_t size);

/// The type in which two meet: as for tensors, or else as in Triton.
Type promote(Type a, Type b);
/// f32 or i32 for a type that is narrower.
inline Type widened(Type type) { return promote(type, is_floating(type) ? f32 : i32); }

}  // namespace gems::tl
