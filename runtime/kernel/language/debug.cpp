#include "gems/tl/debug.h"

#include "runtime/kernel/language/operands.h"

namespace gems::tl {

void device_print(std::string_view prefix, const Values& values, bool hex, Location at) {
  Trace& trace = Trace::current();
  Values shown;
  std::vector<int> is_signed;
  for (const Value& value : values) {
    const Type type = value.type();
    shown.push_back(value.is_pointer() ? value : value.to(trace.working_type(type), at));
    is_signed.push_back(value.is_pointer() || is_floating(type) || is_unsigned(type) ? 0 : 1);
  }
  // The prefix holds its own punctuation.
  const std::string text = string_literal(fmt::format(" {}{}", prefix, shown.empty() ? "" : ": "));
  trace.statement(
      at, shown.empty()
              ? fmt::format("tt.print {} {{hex = {}, isSigned = array<i32>}}", text, hex)
              : fmt::format("tt.print {} {{hex = {}, isSigned = array<i32: {}>}} : {} : {}", text,
                            hex, fmt::join(is_signed, ", "), trace.names_of(shown, at),
                            trace.types_of(shown)));
}

void device_assert(const Operand& condition, std::string_view message, const Operand& mask) {
  Trace& trace = Trace::current();
  const Value holds = where(mask, {as(condition, boolean), condition.at}, true);
  trace.statement(condition.at,
                  fmt::format("tt.assert {}, {} : {}", trace.name_of(holds, condition.at),
                              string_literal(message), trace.type_of(holds)));
}

void assume(const Operand& condition) {
  Trace& trace = Trace::current();
  const Value holds = scalar(condition, boolean, "assume needs a scalar.");
  trace.statement(condition.at,
                  fmt::format("llvm.intr.assume {} : i1", trace.name_of(holds, condition.at)));
}

void debug_barrier(Location at) { Trace::current().statement(at, "ttg.barrier all"); }

}  // namespace gems::tl
