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
    if (Type::of(values[i]) == Type::of(models[i])) continue;
    trace.refuse(at, fmt::format("Carried variable {} starts as {}, but ends as {}.", i + 1,
                                 trace.type_of(models[i]), trace.type_of(values[i])));
  }
  trace.statement(at, values.empty()
                          ? std::string(terminator)
                          : fmt::format("{} {} : {}", terminator, trace.names_of(values, at),
                                        trace.types_of(values)));
  trace.leave_region();
}

std::string scalar_name(const Operand& operand, DType type) {
  const Trace& trace = Trace::current();
  const Value value = as(operand, type);
  if (!value.shape().empty()) {
    trace.refuse(operand.at, "Control flow needs a scalar. To choose lane by lane, use tl::where.");
  }
  return trace.name_of(value, operand.at);
}

}  // namespace

range::range(const Operand& begin, const Operand& end, const Operand& step, Carried carried)
    : at_(begin.at), carried_(std::move(carried)), counter_(open(begin, end, step)) {}

Value range::open(const Operand& begin, const Operand& end, const Operand& step) {
  Trace& trace = Trace::current();
  const DType type = promote_types(common_type({begin, end, step}), i32);
  if (is_floating(type) || (!step.value && step.number.to_int() < 1)) {
    trace.refuse(at_, "A range needs integers, and a positive step.");
  }
  const Values initial = values_of(carried_);
  const std::string from = scalar_name(begin, type);
  const std::string to = scalar_name(end, type);
  const std::string by = scalar_name(step, type);
  results_ = trace.fresh_like(initial);

  trace.enter_region();
  Value counter = trace.fresh({type});
  const Values inside = trace.fresh_like(initial);
  const std::string carrying =
      initial.empty() ? ""
                      : fmt::format(" iter_args({}) -> ({})", bindings(inside, initial, at_),
                                    trace.types_of(initial));
  trace.heading(fmt::format("scf.for {} = {} to {} step {}{} : {} {{", trace.name_of(counter, at_),
                            from, to, by, carrying, trace.spell({type})),
                results_);
  assign(carried_, inside);
  return counter;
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

}  // namespace gems::tl
