// How operands come to have one type and one shape.
#pragma once

#include <initializer_list>

#include "runtime/kernel/language/trace.h"

namespace gems::tl {

constexpr bool is_unsigned(DType type) { return type == boolean || type == u8; }

/// A number becomes a scalar of its own type: bool, i32, i64 or f32.
Value value_of(const Operand& operand);

/// `operand` as this type, in its own shape.
Value as(const Operand& operand, DType type);

/// The type in which numbers of these types meet.
DType common_type(std::initializer_list<Operand> operands);

/// The shape to which all broadcast.
Dims common_shape(std::initializer_list<Operand> operands);

/// `operand` as this type and shape.
Value as(const Operand& operand, DType type, const Dims& shape);

/// `axis` counted from the front.
int wrap_axis(int axis, std::size_t rank, const Location& at);

}  // namespace gems::tl
