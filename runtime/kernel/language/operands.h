// How operands come to have one type and one shape.
#pragma once

#include <initializer_list>
#include <span>

#include "runtime/kernel/language/trace.h"

namespace gems::tl {

inline bool is_pointer(const Operand& x) { return x.value && x.value->is_pointer(); }

/// A number becomes a scalar of its own type: bool, i32, i64 or f32.
Value value_of(const Operand& operand);

/// `operand` as this type, in its own shape.
Value as(const Operand& operand, Type type);

/// The type in which numbers of these types meet.
Type common_type(std::span<const Operand> operands);
inline Type common_type(std::initializer_list<Operand> operands) {
  return common_type(std::span(operands));
}

/// The shape to which all broadcast.
Dims common_shape(std::span<const Operand> operands);
inline Dims common_shape(std::initializer_list<Operand> operands) {
  return common_shape(std::span(operands));
}
Dims common_shape(Dims a, Dims b);

/// `operand` as this type and shape.
Value as(const Operand& operand, Type type, const Dims& shape);

/// Both in their common type and this shape. They may be pointers to one type.
Values alike(const Operand& a, const Operand& b, const Dims& shape);

/// Refuses an operand that is not an integer. `what` starts the sentence.
Value integers(const Operand& operand, std::string_view what);

/// `operand` as this type. Refuses a tile.
Value scalar(const Operand& operand, Type type, std::string_view refusal);

/// The positions along one axis of `shape`, as a tile that broadcasts to it.
Value positions(const Dims& shape, int axis, const Location& at);

/// Refuses a shape that no tile can have.
void check_shape(const Dims& shape, const Location& at);

/// `axis` counted from the front.
int wrap_axis(int axis, std::size_t rank, const Location& at);

}  // namespace gems::tl
