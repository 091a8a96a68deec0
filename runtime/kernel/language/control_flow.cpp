#include <algorithm>

#include "gems/tl/math.h"
#include "runtime/kernel/language/operands.h"

namespace gems::tl {
namespace {

Values values_of(const Carried& carried) { return {carried.begin(), carried.end()}; }

void assign(const Carried& carried, const Values& values) {
  for (std::size_t i = 0; i < carried.size(); ++i) carried[i].get() = values[i];
}

/// "%new = %old, ...".
std::string bindings(const Values& names, const Values& initial, const Location& at) {
  const Trace& trace = Trace::current();
  std::string list;
  for (std::size_t i = 0; i < names.size(); ++i) {
    list += fmt::format("{}{} = {}", i == 0 ? "" : ", ", trace.name_of(names[i], at),
                        trace.name_of(initial[i], at));
  }
  return list;
}

/// Ends a region with `terminator`, which hands on the variables as they are now.
void hand_on(std::string_view terminator, const Carried& carried, const Values& models,
             const Location& at) {
  Trace& trace = Trace::current();
  const Values values = values_of(carried);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (TileType::of(values[i]) == TileType::of(models[i])) continue;
    trace.refuse(at, fmt::format("Carried variable {} starts as {}, but ends as {}.", i + 1,
                                 trace.type_of(models[i]), trace.type_of(values[i])));
  }
  trace.statement(at, values.empty()
                          ? std::string(terminator)
                          : fmt::format("{} {} : {}", terminator, trace.names_of(values, at),
                                        trace.types_of(values)));
  trace.leave_region();
}

std::string scalar_name(const Operand& operand, Type type) {
  constexpr auto kRefusal = "Control flow needs a scalar. To choose lane by lane, use tl::where.";
  return Trace::current().name_of(scalar(operand, type, kRefusal), operand.at);
}

}  // namespace

range::range(const Operand& begin, const Operand& end, const Operand& step, Carried carried)
    : at_(begin.at), carried_(std::move(carried)), counter_(open(begin, end, step)) {}

Value range::open(const Operand& begin, const Operand& end, const Operand& step) {
  Trace& trace = Trace::current();
  Type type = widened(common_type({begin, end, step}));
  if (is_floating(type) || (!step.value && step.number.to_int() == 0)) {
    trace.refuse(at_, "A range needs integers, and a step that is not 0.");
  }
  // TTIR counts upward, and with a sign. Complements are in reverse order, and cannot overflow.
  if (is_unsigned(type)) type = index_type();
  const bool descends = !step.value && step.number.to_int() < 0;
  const auto rising = [&](const Operand& x) {
    return descends ? Operand(~Operand(as(x, type), at_), at_) : x;
  };
  const Values initial = values_of(carried_);
  const std::string from = scalar_name(rising(begin), type);
  const std::string to = scalar_name(rising(end), type);
  const std::string by =
      scalar_name(descends ? Operand(-Operand(as(step, type), at_), at_) : step, type);
  results_ = trace.fresh_like(initial);

  trace.enter_region();
  const Value counter = trace.fresh({type});
  const Values inside = trace.fresh_like(initial);
  const std::string carrying =
      initial.empty() ? ""
                      : fmt::format(" iter_args({}) -> ({})", bindings(inside, initial, at_),
                                    trace.types_of(initial));
  trace.heading(fmt::format("scf.for {} = {} to {} step {}{} : {} {{", trace.name_of(counter, at_),
                            from, to, by, carrying, trace.spell({type})),
                results_);
  assign(carried_, inside);
  return value_of(rising({counter, at_}));
}

void range::close() {
  hand_on("scf.yield", carried_, results_, at_);
  Trace::current().statement(at_, "}");
  assign(carried_, results_);
  open_ = false;
}

void loop_while(const std::function<Value()>& condition, const Carried& carried,
                const std::function<void()>& body, Location at) {
  Trace& trace = Trace::current();
  const Values initial = values_of(carried);
  const Values results = trace.fresh_like(initial);

  trace.enter_region();
  Values inside = trace.fresh_like(initial);
  trace.heading(fmt::format("scf.while ({0}) : ({1}) -> ({1}) {{", bindings(inside, initial, at),
                            trace.types_of(initial)),
                results);
  assign(carried, inside);
  hand_on(fmt::format("scf.condition({})", scalar_name({condition(), at}, boolean)), carried,
          results, at);

  trace.heading("} do {");
  trace.enter_region();
  inside = trace.fresh_like(initial);
  trace.heading(fmt::format("^turn({}):", trace.declare(inside)));
  assign(carried, inside);
  body();
  hand_on("scf.yield", carried, results, at);
  trace.statement(at, "}");
  assign(carried, results);
}

void branch(const Operand& condition, const Carried& carried, const std::function<void()>& then,
            const std::function<void()>& otherwise) {
  Trace& trace = Trace::current();
  const Values initial = values_of(carried);
  const std::string chooser = scalar_name(condition, boolean);
  const Values results = trace.fresh_like(initial);
  const auto arm = [&](const std::function<void()>& body) {
    trace.enter_region();
    assign(carried, initial);
    if (body) body();
    hand_on("scf.yield", carried, results, condition.at);
  };
  trace.heading(fmt::format("scf.if {} -> ({}) {{", chooser, trace.types_of(initial)), results);
  arm(then);
  trace.heading("} else {");
  arm(otherwise);
  trace.statement(condition.at, "}");
  assign(carried, results);
}

Values map_elementwise(const Values& tiles, const std::function<Values(const Values&)>& function,
                       Location at) {
  Trace& trace = Trace::current();
  Dims shape;
  for (const Value& tile : tiles) shape = common_shape(shape, tile.shape());
  if (shape.empty()) return function(tiles);
  Values operands;
  for (const Value& tile : tiles) operands.push_back(broadcast_to({tile, at}, shape));

  // The results come first in the text, but their types are known last.
  const std::size_t start = trace.position();
  trace.enter_region();
  const Values elements = trace.fresh_like(operands, {});
  trace.heading(fmt::format("^element({}):", trace.declare(elements)));
  const Values mapped = function(elements);
  if (mapped.empty() || !std::ranges::all_of(mapped, &Dims::empty, &Value::shape)) {
    trace.refuse(at, "The function of map_elementwise must give one or more scalars.");
  }
  trace.statement(at, fmt::format("tt.map_elementwise.return {} : {}", trace.names_of(mapped, at),
                                  trace.types_of(mapped)));
  trace.leave_region();
  Values results = trace.fresh_like(mapped, shape);
  trace.heading_at(start,
                   fmt::format(R"("tt.map_elementwise"({}) <{{pack = 1 : i32}}> ({{)",
                               trace.names_of(operands, at)),
                   results);
  trace.statement(
      at, fmt::format("}}) : ({}) -> ({})", trace.types_of(operands), trace.types_of(results)));
  return results;
}

}  // namespace gems::tl
