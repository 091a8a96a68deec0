#include <algorithm>

#include "gems/tl/lanes.h"
#include "gems/tl/shapes.h"
#include "runtime/kernel/language/operands.h"

namespace gems::tl {
namespace {

/// Writes a reduction or, given `scan_attributes`, a scan.
Values fold(const Values& tiles, int axis, const Combiner& combine,
            std::optional<std::string_view> scan_attributes, const Location& at) {
  Trace& trace = Trace::current();
  const auto differs = [&](const Value& tile) { return tile.shape() != tiles.front().shape(); };
  if (tiles.empty() || std::ranges::any_of(tiles, differs)) {
    trace.refuse(at, "A reduction or scan needs one or more tiles of one shape.");
  }
  Dims shape = tiles.front().shape();
  axis = wrap_axis(axis, shape.size(), at);
  if (!scan_attributes) {
    std::shift_left(shape.begin() + axis, shape.end(), 1);
    shape.pop_back();
  }

  const std::string_view op = scan_attributes ? "scan" : "reduce";
  const Values results = trace.fresh_like(tiles, shape);
  trace.heading(fmt::format(R"("tt.{}"({}) <{{axis = {} : i32{}}}> ({{)", op,
                            trace.names_of(tiles, at), axis, scan_attributes.value_or("")),
                results);
  trace.enter_region();
  const Values a = trace.fresh_like(tiles, {});
  const Values b = trace.fresh_like(tiles, {});
  trace.heading(fmt::format("^combine({}, {}):", trace.declare(a), trace.declare(b)));
  const Values combined = combine(a, b);
  if (!std::ranges::equal(combined, a, {}, TileType::of, TileType::of)) {
    trace.refuse(at, fmt::format("The combiner takes ({}), but gives ({}).", trace.types_of(a),
                                 trace.types_of(combined)));
  }
  trace.statement(
      at, fmt::format("tt.{}.return {} : {}", op, trace.names_of(combined, at), trace.types_of(a)));
  trace.leave_region();
  trace.statement(
      at, fmt::format("}}) : ({}) -> ({})", trace.types_of(tiles), trace.types_of(results)));
  return results;
}

/// The combiner for one tile, from an operation on two operands.
Combiner combining(const auto& operation, const Location& at) {
  return [operation, at](const Values& a, const Values& b) {
    return Values{operation(Operand(a[0], at), b[0])};
  };
}

Value reduce_with(const Value& tile, int axis, const Location& at, const auto& operation) {
  return reduce({tile}, axis, combining(operation, at), at).front();
}

Value widen(const Operand& x) { return as(x, widened(common_type({x}))); }

/// The position of the element that `beats` all others.
Value find(const Operand& x, int axis, const auto& beats) {
  const Value tile = widen(x);
  axis = wrap_axis(axis, tile.shape().size(), x.at);
  const auto combine = [&](const Values& a, const Values& b) {
    Value wins = beats(a[0], b[0]);
    Value ties = a[0] == b[0];
    if (is_floating(tile.type())) {
      wins = wins | ((a[0] != a[0]) & (b[0] == b[0]));
      ties = ties | ((a[0] != a[0]) & (b[0] != b[0]));
    }
    const Value first = wins | (ties & (a[1] < b[1]));
    return Values{where(first, a[0], b[0]), where(first, a[1], b[1])};
  };
  const Value index = broadcast_to(positions(tile.shape(), axis, x.at), tile.shape());
  return reduce({tile, index}, axis, combine, x.at).back();
}

}  // namespace

Values reduce(const Values& tiles, int axis, const Combiner& combine, Location at) {
  return fold(tiles, axis, combine, std::nullopt, at);
}

Values scan(const Values& tiles, int axis, const Combiner& combine, bool reverse, Location at) {
  return fold(tiles, axis, combine, reverse ? ", reverse = true" : ", reverse = false", at);
}

Value sum(const Operand& x, int axis) { return reduce_with(widen(x), axis, x.at, std::plus<>()); }

Value max(const Operand& x, int axis, Nan nan) {
  return reduce_with(value_of(x), axis, x.at,
                     [&](const Operand& a, const Operand& b) { return maximum(a, b, nan); });
}

Value min(const Operand& x, int axis, Nan nan) {
  return reduce_with(value_of(x), axis, x.at,
                     [&](const Operand& a, const Operand& b) { return minimum(a, b, nan); });
}

Value argmax(const Operand& x, int axis) { return find(x, axis, std::greater<>()); }
Value argmin(const Operand& x, int axis) { return find(x, axis, std::less<>()); }

Value xor_sum(const Operand& x, int axis) {
  return reduce_with(value_of(x), axis, x.at, std::bit_xor<>());
}

Value reduce_or(const Operand& x, int axis) {
  return reduce_with(value_of(x), axis, x.at, std::bit_or<>());
}

Value cumsum(const Operand& x, int axis, bool reverse) {
  return scan({widen(x)}, axis, combining(std::plus<>(), x.at), reverse, x.at).front();
}

Value cumprod(const Operand& x, int axis, bool reverse) {
  return scan({widen(x)}, axis, combining(std::multiplies<>(), x.at), reverse, x.at).front();
}

Value softmax(const Operand& x, int axis) {
  const Operand wide(widen(x), x.at);
  const Operand powers(exp({wide - expand_dims(max(wide, axis), axis), x.at}), x.at);
  return (powers / expand_dims(sum(powers, axis), axis)).to(common_type({x}), x.at);
}

Value histogram(const Operand& x, std::int64_t bins, const Operand& mask) {
  Trace& trace = Trace::current();
  const Value given = integers(x, "What a histogram counts");
  const Dims shape = common_shape({x, mask});
  check_shape({bins}, x.at);
  // TTIR counts a row of i32s, and a wider integer must not be cut to one that has a bin.
  Value counted = as(mask, boolean, shape);
  if (size_of(given.type()) > 4) counted = counted & (Operand(as(x, u64), x.at) < bins);
  const Values operands{ravel({as(x, i32, shape), x.at}), ravel({counted, x.at})};
  const TileType type{i32, {bins}};
  return trace.emit(type, x.at,
                    fmt::format("tt.histogram {} : {} -> {}", trace.names_of(operands, x.at),
                                trace.type_of(operands[0]), trace.spell(type)));
}

}  // namespace gems::tl
