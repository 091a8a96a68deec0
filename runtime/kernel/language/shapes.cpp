// Making tiles, and rearranging them.

#include "gems/tl/shapes.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "runtime/kernel/language/operands.h"
#include "runtime/kernel/protocol.h"

namespace gems::tl {
namespace {

Value view(const Value& x, std::string_view op, std::string_view attributes, const Dims& shape,
           const Location& at) {
  Trace& trace = Trace::current();
  const TileType type{x.type(), shape, x.is_pointer()};
  return trace.emit(type, at,
                    fmt::format("tt.{} {}{} : {} -> {}", op, trace.name_of(x, at), attributes,
                                trace.type_of(x), trace.spell(type)));
}

/// As a real, so that it cannot overflow.
double lanes_in(const Dims& shape) {
  return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<>());
}

/// 0, 1, 2 and so on.
Dims axes_of(const Dims& shape) {
  Dims axes(shape.size(), 0);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

}  // namespace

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

Value arange(std::int64_t size, Location at) { return arange(0, size, at); }

Value arange(std::int64_t begin, std::int64_t end, Location at) {
  Trace& trace = Trace::current();
  std::int64_t size = 0;
  if (__builtin_sub_overflow(end, begin, &size)) size = INT64_MAX;
  check_shape({size}, at);
  if (!std::in_range<std::int32_t>(begin) || !std::in_range<std::int32_t>(end)) {
    trace.refuse(at, fmt::format("The bounds {} and {} do not fit i32.", begin, end));
  }
  return trace.emit({i32, {size}}, at,
                    fmt::format("tt.make_range {{end = {} : i32, start = {} : i32}} : {}", end,
                                begin, trace.spell({i32, {size}})));
}

Value positions(const Dims& shape, int axis, const Location& at) {
  Value along = arange(shape[axis], at);
  for (int i = 0; i < std::ssize(shape); ++i) {
    if (i != axis) along = expand_dims({along, at}, i);
  }
  return along;
}

Value full(const Dims& shape, const Operand& value, Type type) { return as(value, type, shape); }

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
  Trace& trace = Trace::current();
  const Value value = value_of(x);
  check_shape(shape, x.at);
  if (lanes_in(shape) != lanes_in(value.shape())) {
    trace.refuse(x.at, fmt::format("The shape {} cannot become {}.", to_string(value.shape()),
                                   to_string(shape)));
  }
  if (value.shape().empty() || value.shape() == shape) return broadcast_to({value, x.at}, shape);
  if (!shape.empty()) return view(value, "reshape", "", shape, x.at);
  return trace.emit(
      {value.type(), {}, value.is_pointer()}, x.at,
      fmt::format("tt.unsplat {} : {}", trace.name_of(value, x.at), trace.type_of(value)));
}

Value trans(const Operand& x) {
  Dims order = axes_of(common_shape({x}));
  const int axis = wrap_axis(-2, order.size(), x.at);
  std::swap(order[axis], order.back());
  return permute(x, order);
}

Value permute(const Operand& x, const Dims& order) {
  Value value = value_of(x);
  const Dims axes = axes_of(value.shape());
  Dims wrapped;
  for (const std::int64_t axis : order)
    wrapped.push_back(axis < 0 ? axis + std::ssize(axes) : axis);
  if (!std::ranges::is_permutation(wrapped, axes)) {
    Trace::current().refuse(x.at, fmt::format("The order {} does not name each axis of {} once.",
                                              to_string(order), to_string(value.shape())));
  }
  if (wrapped == axes) return value;
  Dims shape;
  for (const std::int64_t axis : wrapped) shape.push_back(value.shape()[axis]);
  return view(value, "trans", fmt::format(" {{order = array<i32: {}>}}", fmt::join(wrapped, ", ")),
              shape, x.at);
}

Value squeeze(const Operand& x, int axis) {
  Dims shape = common_shape({x});
  axis = wrap_axis(axis, shape.size(), x.at);
  if (shape[axis] != 1) {
    Trace::current().refuse(
        x.at, fmt::format("Axis {} of {} does not have size 1.", axis, to_string(shape)));
  }
  std::shift_left(shape.begin() + axis, shape.end(), 1);
  shape.pop_back();
  return reshape(x, shape);
}

Value ravel(const Operand& x) {
  return reshape(x, {static_cast<std::int64_t>(lanes_in(common_shape({x})))});
}

Value join(const Operand& a, const Operand& b) {
  Trace& trace = Trace::current();
  Dims shape = common_shape({a, b});
  // TTIR joins only tiles.
  if (shape.empty()) {
    const Values both = alike(a, b, {1});
    return reshape({join({both[0], a.at}, both[1]), a.at}, {2});
  }
  const Values both = alike(a, b, shape);
  shape.push_back(2);
  check_shape(shape, a.at);
  const TileType type{both[0].type(), shape, both[0].is_pointer()};
  return trace.emit(type, a.at,
                    fmt::format("tt.join {} : {} -> {}", trace.names_of(both, a.at),
                                trace.type_of(both[0]), trace.spell(type)));
}

std::pair<Value, Value> split(const Operand& x) {
  Trace& trace = Trace::current();
  const Value value = value_of(x);
  Dims shape = value.shape();
  if (shape.empty() || shape.back() != 2) {
    trace.refuse(x.at, fmt::format("split needs a last size of 2, not {}.", to_string(shape)));
  }
  shape.pop_back();
  if (shape.empty()) {
    const auto [first, second] = split({reshape(x, {1, 2}), x.at});
    return {reshape({first, x.at}, {}), reshape({second, x.at}, {})};
  }
  const TileType type{value.type(), shape, value.is_pointer()};
  const Values halves{trace.fresh(type), trace.fresh(type)};
  trace.statement(x.at,
                  fmt::format("tt.split {} : {} -> {}", trace.name_of(value, x.at),
                              trace.type_of(value), trace.spell(type)),
                  halves);
  return {halves[0], halves[1]};
}

Value cat(const Operand& a, const Operand& b, int axis) {
  Dims shape = common_shape({a});
  if (shape != common_shape({b})) {
    Trace::current().refuse(a.at, fmt::format("cat needs tiles of one shape, not {} and {}.",
                                              to_string(shape), to_string(common_shape({b}))));
  }
  axis = wrap_axis(axis, shape.size(), a.at);
  const Value both = join(a, b);
  Dims order = axes_of(both.shape());
  std::rotate(order.begin() + axis, order.end() - 1, order.end());
  shape[axis] *= 2;
  return reshape({permute({both, a.at}, order), a.at}, shape);
}

Value interleave(const Operand& a, const Operand& b) {
  Dims shape = common_shape({a, b});
  if (shape.empty()) return join(a, b);
  shape.back() *= 2;
  return reshape({join(a, b), a.at}, shape);
}

Value flip(const Operand& x, int axis) {
  const Dims shape = common_shape({x});
  axis = wrap_axis(axis, shape.size(), x.at);
  return gather(x, Operand(shape[axis] - 1, x.at) - positions(shape, axis, x.at), axis);
}

Value gather(const Operand& x, const Operand& index, int axis) {
  Trace& trace = Trace::current();
  const Value source = value_of(x);
  const Value given = integers(index, "An index");
  Dims shape = source.shape();
  axis = wrap_axis(axis, shape.size(), x.at);
  if (given.shape().size() != shape.size()) {
    trace.refuse(x.at, fmt::format("gather needs a tile and an index of one rank, not {} and {}.",
                                   to_string(shape), to_string(given.shape())));
  }
  shape[axis] = given.shape()[axis];
  // TTIR takes an index as signed.
  const Value picks = as(index, widened(given.type()), shape);
  const TileType type{source.type(), shape, source.is_pointer()};
  return trace.emit(type, x.at,
                    fmt::format("tt.gather {}[{}] {{axis = {} : i32}} : ({}) -> {}",
                                trace.name_of(source, x.at), trace.name_of(picks, x.at), axis,
                                trace.types_of({source, picks}), trace.spell(type)));
}

}  // namespace gems::tl
