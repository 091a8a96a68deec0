#include <algorithm>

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
  const auto shaped = [&](const Dims& dims) {
    Values values;
    for (const Value& tile : tiles) {
      values.push_back(trace.fresh({tile.type(), dims, tile.is_pointer()}));
    }
    return values;
  };

  const std::string_view op = scan_attributes ? "scan" : "reduce";
  const Values results = shaped(shape);
  trace.heading(fmt::format(R"("tt.{}"({}) <{{axis = {} : i32{}}}> ({{)", op,
                            trace.names_of(tiles, at), axis, scan_attributes.value_or("")),
                results);
  trace.enter_region();
  const Values a = shaped({});
  const Values b = shaped({});
  trace.heading(fmt::format("^combine({}, {}):", trace.declare(a), trace.declare(b)));
  const Values combined = combine(a, b);
  if (!std::ranges::equal(combined, a, {}, Type::of, Type::of)) {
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

Value reduce_with(const Value& tile, int axis, const Location& at, const auto& operation) {
  const auto combine = [&](const Values& a, const Values& b) {
    return Values{operation(Operand(a[0], at), b[0])};
  };
  return reduce({tile}, axis, combine, at).front();
}

}  // namespace

Values reduce(const Values& tiles, int axis, const Combiner& combine, Location at) {
  return fold(tiles, axis, combine, std::nullopt, at);
}

Values scan(const Values& tiles, int axis, const Combiner& combine, bool reverse, Location at) {
  return fold(tiles, axis, combine, reverse ? ", reverse = true" : ", reverse = false", at);
}

Value sum(const Operand& x, int axis) {
  const DType type = common_type({x});
  return reduce_with(as(x, promote_types(type, is_floating(type) ? f32 : i32)), axis, x.at,
                     std::plus<>());
}

Value max(const Operand& x, int axis, Nan nan) {
  return reduce_with(value_of(x), axis, x.at,
                     [&](const Operand& a, const Operand& b) { return maximum(a, b, nan); });
}

Value min(const Operand& x, int axis, Nan nan) {
  return reduce_with(value_of(x), axis, x.at,
                     [&](const Operand& a, const Operand& b) { return minimum(a, b, nan); });
}

Value dot(const Operand& a, const Operand& b, const Operand& sum) {
  Trace& trace = Trace::current();
  const Dims left = common_shape({a});
  const Dims right = common_shape({b});
  if (left.size() != 2 || right.size() != 2 || left[1] != right[0]) {
    trace.refuse(a.at, fmt::format("dot needs an MxK and a KxN tile, not {} and {}.",
                                   to_string(left), to_string(right)));
  }
  const DType result = common_type({sum});
  const DType total = trace.emulates(result) || is_unsigned(result)
                          ? promote_types(result, is_floating(result) ? f32 : i32)
                          : result;
  // TTIR multiplies factors of one type, and takes integers as signed.
  DType factor = common_type({a, b});
  if (trace.emulates(factor) || is_unsigned(factor) || is_floating(factor) != is_floating(total) ||
      size_of(factor) >= size_of(total)) {
    factor = total;
  }
  const Values operands{as(a, factor), as(b, factor), as(sum, total, {left[0], right[1]})};
  const std::string text = fmt::format("tt.dot {} : {} * {} -> {}", trace.names_of(operands, a.at),
                                       trace.type_of(operands[0]), trace.type_of(operands[1]),
                                       trace.type_of(operands[2]));
  return trace.emit(Type::of(operands[2]), a.at, text).to(result, a.at);
}

}  // namespace gems::tl
