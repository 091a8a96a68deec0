#include "runtime/kernel/language/operands.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "runtime/core/elements.h"

namespace gems::tl {
namespace {

Type own_type(Scalar number) {
  if (number.dtype() != i64) return number.dtype() == f64 ? f32 : boolean;
  return std::in_range<std::int32_t>(number.to_int()) ? i32 : i64;
}

/// Cut to f32, and with its last bit set if anything was dropped, so that it can be rounded again.
float round_to_odd(double number) {
  const auto near = static_cast<float>(number);
  if (near == number || std::isnan(number)) return near;
  const std::uint32_t above = std::abs(near) > std::abs(number) ? 1 : 0;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(near) - above) | 1);
}

Value constant(Scalar number, Type type, const Location& at) {
  Trace& trace = Trace::current();
  if (type == boolean) {
    return trace.emit({type}, at, fmt::format("arith.constant {}", number.to_bool()));
  }
  if (is_fp8(type)) return constant(round_to_odd(number.to_double()), f32, at).to(type, at);
  if (type == u64 && number.dtype() == f64 && number.to_double() >= 0x1p63) {
    number = number.to_double() - 0x1p64;  // It has the same bits.
  }
  if (!type.is_dtype()) return constant(number, signed_type(size_of(type)), at).to(type, at);
  std::uint64_t bits = 0;
  write_element(&bits, type, number);
  // Bits are exact, and spell infinity and NaN too.
  const std::string text = is_floating(type) ? fmt::format("{:#x}", bits)
                                             : std::to_string(round_to(type, number).to_int());
  return trace.emit({type}, at, fmt::format("arith.constant {} : {}", text, trace.spell({type})));
}

bool holds(Type integer, std::int64_t number) {
  if (integer.is_dtype()) return round_to(integer, number).to_int() == number;
  const auto bits = std::bit_width(static_cast<std::uint64_t>(number));
  return number >= 0 && std::cmp_less_equal(bits, 8 * size_of(integer));
}

}  // namespace

void Operand::become_u64() { value = constant(number, u64, at); }

Value value_of(const Operand& operand) {
  return operand.value ? *operand.value
                       : constant(operand.number, own_type(operand.number), operand.at);
}

Value as(const Operand& operand, Type type) {
  return operand.value ? operand.value->to(type, operand.at)
                       : constant(operand.number, type, operand.at);
}

Value as(const Operand& operand, Type type, const Dims& shape) {
  return broadcast_to({as(operand, type), operand.at}, shape);
}

Type common_type(std::span<const Operand> operands) {
  Type type = boolean;
  for (const Operand& operand : operands) {
    if (operand.value) type = promote(type, operand.value->type());
  }
  // A number changes the type only if that cannot hold it.
  for (const Operand& operand : operands) {
    const Scalar number = operand.number;
    if (operand.value || is_floating(type) || number.dtype() == boolean) continue;
    if (number.dtype() == f64 || type == boolean) {
      type = promote(type, own_type(number));
    } else if (!holds(type, number.to_int())) {
      type = promote(type, type == u32 ? i64 : own_type(number));
    }
  }
  return type;
}

Dims common_shape(std::span<const Operand> operands) {
  Dims shape;
  for (const Operand& operand : operands) {
    if (operand.value) shape = common_shape(shape, operand.value->shape());
  }
  return shape;
}

Dims common_shape(Dims a, Dims b) {
  if (b.size() > a.size()) std::swap(a, b);
  std::int64_t* last = a.end() - b.size();
  for (std::size_t i = 0; i < b.size(); ++i) last[i] = std::max(last[i], b[i]);
  return a;
}

Values alike(const Operand& a, const Operand& b, const Dims& shape) {
  if (is_pointer(a) && is_pointer(b) && common_type({a}) == common_type({b})) {
    return {broadcast_to(a, shape), broadcast_to(b, shape)};
  }
  const Type type = common_type({a, b});
  return {as(a, type, shape), as(b, type, shape)};
}

Value integers(const Operand& operand, std::string_view what) {
  Value value = value_of(operand);
  Trace::current().name_of(value, operand.at);  // So that one out of scope is refused at this line.
  if (value.is_pointer() || is_floating(value.type())) {
    Trace::current().refuse(
        operand.at, fmt::format("{} must be an integer, not {}.", what,
                                value.is_pointer() ? "a pointer" : to_string(value.type())));
  }
  return value;
}

Value scalar(const Operand& operand, Type type, std::string_view refusal) {
  Value value = as(operand, type);
  if (!value.shape().empty()) Trace::current().refuse(operand.at, refusal);
  return value;
}

int wrap_axis(int axis, std::size_t rank, const Location& at) {
  const auto count = static_cast<int>(rank);
  if (axis < -count || axis >= count) {
    Trace::current().refuse(at, fmt::format("A tile of rank {} has no axis {}.", rank, axis));
  }
  return axis < 0 ? axis + count : axis;
}

}  // namespace gems::tl
