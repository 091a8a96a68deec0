#include "gems/tl/math.h"
#include "runtime/kernel/language/operands.h"

namespace gems::tl {
namespace {

/// One operation's names for reals, signed and unsigned integers. Empty where it has none.
struct Spelling {
  std::string_view what;
  std::string_view real;
  std::string_view integer;
  std::string_view natural = integer;
};

/// Writes "op operands flags : type" on operands of one type and shape.
Value apply(const Spelling& spelling, std::initializer_list<Operand> operands,
            std::optional<Type> result = {}, std::string_view flags = "") {
  Trace& trace = Trace::current();
  const Location at = operands.begin()->at;
  const Type type = common_type(operands);
  const std::string_view op = is_floating(type)   ? spelling.real
                              : is_unsigned(type) ? spelling.natural
                                                  : spelling.integer;
  if (op.empty()) {
    trace.refuse(at, fmt::format("{} is not defined for {}.", spelling.what, to_string(type)));
  }
  const Type working = trace.working_type(type);
  const Dims shape = common_shape(operands);
  Values values;
  for (const Operand& operand : operands) {
    values.push_back(as({as(operand, type), at}, working, shape));
  }
  const Value value = trace.emit({result.value_or(working), shape}, at,
                                 fmt::format("{} {}{} : {}", op, trace.names_of(values, at), flags,
                                             trace.type_of(values.front())));
  return value.to(result.value_or(type), at);
}

Value move_pointer(const Operand& pointer, const Operand& offset) {
  Trace& trace = Trace::current();
  const Location at = pointer.at;
  const Type type = value_of(offset).type();
  if (is_floating(type)) trace.refuse(at, "A pointer can only move by an integer.");
  const Dims shape = common_shape({pointer, offset});
  // TTIR takes an offset as signed.
  const Type wide = type == u32 ? index_type() : widened(type);
  const Values operands{broadcast_to(pointer, shape), as(offset, wide, shape)};
  return trace.emit(
      TileType::of(operands[0]), at,
      fmt::format("tt.addptr {} : {}", trace.names_of(operands, at), trace.types_of(operands)));
}

Value compare(std::string_view real, std::string_view integer, std::string_view natural,
              const Operand& a, const Operand& b) {
  return apply({"A comparison", fmt::format("arith.cmpf {},", real),
                fmt::format("arith.cmpi {},", integer), fmt::format("arith.cmpi {},", natural)},
               {a, b}, boolean);
}

Value function(std::string_view name, const Operand& x) {
  return apply({name, fmt::format("math.{}", name), ""}, {x});
}

/// The type in which the operands of a function of reals meet.
Type real_type(std::string_view name, std::initializer_list<Operand> operands) {
  const Type type = common_type(operands);
  if (is_floating(type)) return type;
  Trace::current().refuse(operands.begin()->at,
                          fmt::format("{} is not defined for {}.", name, to_string(type)));
}

}  // namespace

Value operator+(const Operand& a, const Operand& b) {
  if (is_pointer(a)) return move_pointer(a, b);
  if (is_pointer(b)) return move_pointer(b, a);
  return apply({"+", "arith.addf", "arith.addi"}, {a, b});
}
Value operator-(const Operand& a, const Operand& b) {
  if (is_pointer(a)) {
    // Widened first, so that an unsigned or the least offset has a negative.
    const Type type = common_type({b});
    const Value offset = as(b, is_floating(type) ? type : index_type());
    return move_pointer(a, {-Operand(offset, b.at), b.at});
  }
  return apply({"-", "arith.subf", "arith.subi"}, {a, b});
}
Value operator*(const Operand& a, const Operand& b) {
  return apply({"*", "arith.mulf", "arith.muli"}, {a, b});
}
Value operator/(const Operand& a, const Operand& b) {
  return apply({"/", "arith.divf", "arith.divsi", "arith.divui"}, {a, b});
}
Value operator%(const Operand& a, const Operand& b) {
  return apply({"%", "arith.remf", "arith.remsi", "arith.remui"}, {a, b});
}
Value operator&(const Operand& a, const Operand& b) {
  return apply({"&", "", "arith.andi"}, {a, b});
}
Value operator|(const Operand& a, const Operand& b) {
  return apply({"|", "", "arith.ori"}, {a, b});
}
Value operator^(const Operand& a, const Operand& b) {
  return apply({"^", "", "arith.xori"}, {a, b});
}
Value operator<<(const Operand& a, const Operand& b) {
  return apply({"<<", "", "arith.shli"}, {a, b});
}
Value operator>>(const Operand& a, const Operand& b) {
  return apply({">>", "", "arith.shrsi", "arith.shrui"}, {a, b});
}

Value operator<(const Operand& a, const Operand& b) { return compare("olt", "slt", "ult", a, b); }
Value operator<=(const Operand& a, const Operand& b) { return compare("ole", "sle", "ule", a, b); }
Value operator>(const Operand& a, const Operand& b) { return compare("ogt", "sgt", "ugt", a, b); }
Value operator>=(const Operand& a, const Operand& b) { return compare("oge", "sge", "uge", a, b); }
Value operator==(const Operand& a, const Operand& b) { return compare("oeq", "eq", "eq", a, b); }
Value operator!=(const Operand& a, const Operand& b) { return compare("une", "ne", "ne", a, b); }

Value operator-(const Operand& x) {
  return is_floating(common_type({x})) ? apply({"-", "arith.negf", ""}, {x}) : Operand(0, x.at) - x;
}
Value operator~(const Operand& x) { return x ^ as({-1, x.at}, common_type({x})); }

Value where(const Operand& condition, const Operand& yes, const Operand& no) {
  Trace& trace = Trace::current();
  const Dims shape = common_shape({condition, yes, no});
  const Value chooser = as(condition, boolean, shape);
  const Values arms = alike(yes, no, shape);
  const Values operands{chooser, arms[0], arms[1]};
  return trace.emit(TileType::of(operands[1]), condition.at,
                    fmt::format("arith.select {} : {}", trace.names_of(operands, condition.at),
                                trace.types_of({operands[0], operands[1]})));
}

Value maximum(const Operand& a, const Operand& b, Nan nan) {
  const auto* real = nan == Nan::ignore ? "arith.maxnumf" : "arith.maximumf";
  return apply({"maximum", real, "arith.maxsi", "arith.maxui"}, {a, b});
}
Value minimum(const Operand& a, const Operand& b, Nan nan) {
  const auto* real = nan == Nan::ignore ? "arith.minnumf" : "arith.minimumf";
  return apply({"minimum", real, "arith.minsi", "arith.minui"}, {a, b});
}

Value multiply_add(const Operand& a, const Operand& b, const Operand& c) {
  const Type type = common_type({a, b, c});
  const Operand left(as(a, type), a.at);
  if (!is_floating(type)) return Operand(left * b, a.at) + c;
  constexpr std::string_view kFusable = " fastmath<contract>";
  const Value product = apply({"*", "arith.mulf", ""}, {left, b}, {}, kFusable);
  return apply({"+", "arith.addf", ""}, {{product, a.at}, c}, {}, kFusable);
}

Value abs(const Operand& x) {
  if (is_unsigned(common_type({x}))) return value_of(x);
  return apply({"abs", "math.absf", "math.absi"}, {x});
}
Value exp(const Operand& x) { return function("exp", x); }
Value log(const Operand& x) { return function("log", x); }
Value sqrt(const Operand& x) { return function("sqrt", x); }
Value rsqrt(const Operand& x) { return function("rsqrt", x); }
Value tanh(const Operand& x) { return function("tanh", x); }
Value erf(const Operand& x) { return function("erf", x); }
Value exp2(const Operand& x) { return function("exp2", x); }
Value log2(const Operand& x) { return function("log2", x); }
Value sin(const Operand& x) { return function("sin", x); }
Value cos(const Operand& x) { return function("cos", x); }
Value floor(const Operand& x) { return function("floor", x); }
Value ceil(const Operand& x) { return function("ceil", x); }

Value fma(const Operand& a, const Operand& b, const Operand& c) {
  return apply({"fma", "math.fma", ""}, {a, b, c});
}

// Only in f32 may a device's plain root and quotient be approximate.

Value sqrt_rn(const Operand& x) {
  const Type type = real_type("sqrt_rn", {x});
  if (type == f64) return sqrt(x);
  return apply({"sqrt_rn", "tt.precise_sqrt", ""}, {{as(x, f32), x.at}}).to(type, x.at);
}

Value div_rn(const Operand& a, const Operand& b) {
  const Type type = real_type("div_rn", {a, b});
  if (type == f64) return a / b;
  const auto wide = [&](const Operand& x) { return Operand(as(x, type).to(f32, x.at), x.at); };
  return apply({"div_rn", "tt.precise_divf", ""}, {wide(a), wide(b)}).to(type, a.at);
}

Value libdevice(std::string_view name, const std::vector<Operand>& operands, Location at) {
  Trace& trace = Trace::current();
  if (operands.empty()) trace.refuse(at, fmt::format("{} needs an operand.", name));
  const bool counts_bits = name == "clz" || name == "popc";
  const bool takes_bits = counts_bits || name == "brev";
  const Type type = common_type(operands);
  if (is_floating(type) == takes_bits) {
    trace.refuse(at, fmt::format("{} is not defined for {}.", name, to_string(type)));
  }
  const Type working = takes_bits ? type : widened(type);
  const Dims shape = common_shape(operands);
  Values values;
  for (const Operand& x : operands) {
    const bool is_exponent = name == "ldexp" && !values.empty();
    values.push_back(is_exponent ? as({integers(x, "An exponent"), at}, i32, shape)
                                 : as({as(x, type), at}, working, shape));
  }
  const bool gives_i32 = counts_bits || name == "ilogb";
  const TileType result{gives_i32 ? i32 : working, shape};
  const std::string text =
      fmt::format(R"(tt.extern_elementwise {} {{libname = "", libpath = "", pure = true, )"
                  "symbol = {}}} : ({}) -> {}",
                  trace.names_of(values, at), string_literal(fmt::format("gems_{}", name)),
                  trace.types_of(values), trace.spell(result));
  return trace.emit(result, at, text).to(gives_i32 ? i32 : type, at);
}

Value clamp(const Operand& x, const Operand& low, const Operand& high, Nan nan) {
  return minimum({maximum(x, low, nan), x.at}, high, nan);
}

Value cdiv(const Operand& a, const Operand& b) {
  const Type type = common_type({a, b});
  if (is_floating(type)) {
    Trace::current().refuse(a.at, fmt::format("cdiv is not defined for {}.", to_string(type)));
  }
  // Unlike adding `b - 1` first, this cannot overflow.
  return Operand(a / b, a.at) + (Operand(a % b, a.at) != 0);
}

Value umulhi(const Operand& a, const Operand& b) {
  const std::string_view op = size_of(common_type({a, b})) < 4 ? "" : "tt.mulhiui";
  return apply({"umulhi", "", op}, {a, b});
}

std::pair<Value, Value> swizzle2d(const Operand& i, const Operand& j, const Operand& rows,
                                  const Operand& columns, const Operand& group) {
  const auto here = [&](const Value& value) { return Operand(value, i.at); };
  const Value position = here(i * columns) + j;
  const Value per_group = group * columns;
  const Value top = here(here(position) / per_group) * group;
  const Value height = minimum(here(rows - top), group);
  const Value within = here(position) % per_group;
  return {here(top) + here(within) % height, here(within) / height};
}

Value sigmoid(const Operand& x) {
  const Type type = real_type("sigmoid", {x});
  // In f16 the power would overflow at -11, long before the result underflows.
  const Operand wide(as(x, widened(type)), x.at);
  const Operand one(1, x.at);
  return (one / (one + exp({-wide, x.at}))).to(type, x.at);
}

}  // namespace gems::tl
