#include "runtime/kernel/language/operands.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "runtime/core/elements.h"
#include "runtime/kernel/protocol.h"

namespace gems::tl {
namespace {

DType own_type(Scalar number) {
  if (number.dtype() != i64) return number.dtype() == f64 ? f32 : boolean;
  return std::in_range<std::int32_t>(number.to_int()) ? i32 : i64;
}

Value constant(Scalar number, DType type, const Location& at) {
  Trace& trace = Trace::current();
  if (type == boolean) {
    return trace.emit({type}, at, fmt::format("arith.constant {}", number.to_bool()));
  }
  std::uint64_t bits = 0;
  write_element(&bits, type, number);
  // Bits are exact, and spell infinity and NaN too.
  const std::string text = is_floating(type) ? fmt::format("{:#x}", bits)
                                             : std::to_string(round_to(type, number).to_int());
  return trace.emit({type}, at, fmt::format("arith.constant {} : {}", text, trace.spell({type})));
}

Value view(const Value& x, std::string_view op, std::string_view attributes, const Dims& shape,
           const Location& at) {
  Trace& trace = Trace::current();
  const Type type{x.type(), shape, x.is_pointer()};
  return trace.emit(type, at,
                    fmt::format("tt.{} {}{} : {} -> {}", op, trace.name_of(x, at), attributes,
                                trace.type_of(x), trace.spell(type)));
}

/// As a real, so that it cannot overflow.
double lanes_in(const Dims& shape) {
  return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<>());
}

void check_shape(const Dims& shape, const Location& at) {
  const Trace& trace = Trace::current();
  for (const std::int64_t size : shape) {
    if (size > 0 && std::has_single_bit(static_cast<std::uint64_t>(size))) continue;
    trace.refuse(at,
                 fmt::format("A tile's sizes must be powers of two, not {}.", to_string(shape)));
  }
  if (lanes_in(shape) > kMaxLanes) {
    trace.refuse(at, fmt::format("A tile has at most {} elements, so {} is too large. Lower the "
                                 "block size.",
                                 kMaxLanes, to_string(shape)));
  }
}

}  // namespace

Value value_of(const Operand& operand) {
  return operand.value ? *operand.value
                       : constant(operand.number, own_type(operand.number), operand.at);
}

Value as(const Operand& operand, DType type) {
  return operand.value ? operand.value->to(type, operand.at)
                       : constant(operand.number, type, operand.at);
}

Value as(const Operand& operand, DType type, const Dims& shape) {
  return broadcast_to({as(operand, type), operand.at}, shape);
}

DType common_type(std::initializer_list<Operand> operands) {
  DType type = boolean;
  for (const Operand& operand : operands) {
    if (operand.value) type = promote_types(type, operand.value->type());
  }
  // A number changes the type only if that cannot hold it.
  for (const Operand& operand : operands) {
    const Scalar number = operand.number;
    if (operand.value || is_floating(type) || number.dtype() == boolean) continue;
    if (number.dtype() == f64 || type == boolean ||
        round_to(type, number).to_int() != number.to_int()) {
      type = promote_types(type, own_type(number));
    }
  }
  return type;
}

Dims common_shape(std::initializer_list<Operand> operands) {
  Dims shape;
  for (const Operand& operand : operands) {
    if (!operand.value) continue;
    Dims other = operand.value->shape();
    if (other.size() > shape.size()) std::swap(shape, other);
    std::int64_t* last = shape.end() - other.size();
    for (std::size_t i = 0; i < other.size(); ++i) last[i] = std::max(last[i], other[i]);
  }
  return shape;
}

int wrap_axis(int axis, std::size_t rank, const Location& at) {
  const auto count = static_cast<int>(rank);
  if (axis < -count || axis >= count) {
    Trace::current().refuse(at, fmt::format("A tile of rank {} has no axis {}.", rank, axis));
  }
  return axis < 0 ? axis + count : axis;
}

Value arange(std::int64_t size, Location at) {
  check_shape({size}, at);
  return Trace::current().emit(
      {i32, {size}}, at,
      fmt::format("tt.make_range {{end = {0} : i32, start = 0 : i32}} : tensor<{0}xi32>", size));
}

Value full(const Dims& shape, const Operand& value, DType type) { return as(value, type, shape); }

Value broadcast_to(const Operand& x, const Dims& shape) {
  Value value = value_of(x);
  if (value.shape() == shape) return value;
  check_shape(shape, x.at);
  if (value.shape().empty()) return view(value, "splat", "", shape, x.at);
  const Dims given = value.shape();
  while (value.shape().size() < shape.size()) value = expand_dims({value, x.at}, 0);
  if (!std::ranges::equal(value.shape(), shape, [](auto a, auto b) { return a == b || a == 1; })) {
    Trace::current().refuse(x.at, fmt::format("The shape {} does not broadcast to {}.",
                                              to_string(given), to_string(shape)));
  }
  return value.shape() == shape ? value : view(value, "broadcast", "", shape, x.at);
}

Value expand_dims(const Operand& x, int axis) {
  const Value value = value_of(x);
  Dims shape = value.shape();
  axis = wrap_axis(axis, shape.size() + 1, x.at);
  shape.push_back(1);
  if (shape.size() == 1) return broadcast_to(x, shape);
  std::rotate(shape.begin() + axis, shape.end() - 1, shape.end());
  return view(value, "expand_dims", fmt::format(" {{axis = {} : i32}}", axis), shape, x.at);
}

Value reshape(const Operand& x, const Dims& shape) {
  const Value value = value_of(x);
  check_shape(shape, x.at);
  if (value.shape().empty() || shape.empty() || lanes_in(shape) != lanes_in(value.shape())) {
    Trace::current().refuse(x.at, fmt::format("The shape {} cannot become {}.",
                                              to_string(value.shape()), to_string(shape)));
  }
  return view(value, "reshape", "", shape, x.at);
}

Value trans(const Operand& x) {
  const Value value = value_of(x);
  Dims shape = value.shape();
  const int axis = wrap_axis(-2, shape.size(), x.at);
  Dims order(shape.size(), 0);
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[axis], order.back());
  std::swap(shape[axis], shape.back());
  return view(value, "trans", fmt::format(" {{order = array<i32: {}>}}", fmt::join(order, ", ")),
              shape, x.at);
}

}  // namespace gems::tl
