// The operations that reach outside a program: the grid, and memory.

#include <array>

#include "gems/tl/atomics.h"
#include "runtime/kernel/language/operands.h"

namespace gems::tl {
namespace {

Value grid_query(std::string_view op, int axis, const Location& at) {
  Trace& trace = Trace::current();
  if (axis < 0 || axis > 2) trace.refuse(at, fmt::format("The grid has no axis {}.", axis));
  return trace.emit({i32}, at, fmt::format("tt.{} {} : i32", op, "xyz"[axis]));
}

/// The operands of a memory operation, in one shape.
struct Access {
  Value pointer;
  Value value;
  std::optional<Value> mask;

  Access(const Operand& address, const Operand& element, const Operand& condition)
      : pointer(broadcast_to(address, common_shape({address, element, condition}))),
        value(as(element, pointer.type(), pointer.shape())) {
    if (!pointer.is_pointer()) Trace::current().refuse(address.at, "This needs a pointer.");
    if (condition.value || !condition.number.to_bool()) {
      mask = as(condition, boolean, pointer.shape());
    }
  }

  Values for_writing() const {
    return mask ? Values{pointer, value, *mask} : Values{pointer, value};
  }
};

Value read(const Operand& pointer, const Operand& mask, const Operand& other,
           std::string_view attributes) {
  Trace& trace = Trace::current();
  const Access access(pointer, other, mask);
  Values operands{access.pointer};
  if (access.mask) operands.insert(operands.end(), {*access.mask, access.value});
  return trace.emit(TileType::of(access.value), pointer.at,
                    fmt::format("tt.load {}{} : {}", trace.names_of(operands, pointer.at),
                                attributes, trace.type_of(access.pointer)));
}

/// How an atomic access is ordered, and the line that asks for it.
struct Atomic {
  Ordering ordering;
  Scope scope;
  Location at;

  /// "acq_rel, gpu, %1, %2".
  std::string with(const Values& operands) const {
    constexpr std::array kOrderings{"relaxed", "acquire", "release", "acq_rel"};
    constexpr std::array kScopes{"cta", "gpu", "sys"};
    return fmt::format("{}, {}, {}", kOrderings.at(static_cast<std::size_t>(ordering)),
                       kScopes.at(static_cast<std::size_t>(scope)),
                       Trace::current().names_of(operands, at));
  }

  /// An access that only reads, or only writes, has one ordering besides `relaxed`.
  void allow_only(Ordering strongest) const {
    if (ordering == strongest || ordering == Ordering::relaxed) return;
    Trace::current().refuse(at,
                            fmt::format("This access can only be relaxed or {}.",
                                        strongest == Ordering::acquire ? "acquire" : "release"));
  }

  /// Writes an operation that gives what its first operand pointed to.
  Value emit(std::string_view op, const Values& operands) const {
    Trace& trace = Trace::current();
    const TileType type{operands[0].type(), operands[0].shape()};
    return trace.emit(type, at,
                      fmt::format("{} {} : ({}) -> {}", op, with(operands),
                                  trace.types_of(operands), trace.spell(type)));
  }

  Value update(std::string_view kind, const Access& access) const {
    return emit(fmt::format("tt.atomic_rmw {},", kind), access.for_writing());
  }

  Value update_bits(std::string_view kind, const Access& access) const {
    const Type type = access.pointer.type();
    if (is_floating(type)) {
      Trace::current().refuse(
          at, fmt::format("atomic_{} is not defined for {}.", kind, to_string(type)));
    }
    return update(kind, access);
  }

  /// `kind` is "max" or "min", and `opposite` the other.
  Value bound(std::string_view kind, std::string_view opposite, const Access& access) const {
    const Type type = access.pointer.type();
    if (is_unsigned(type)) return update(fmt::format("u{}", kind), access);
    if (!is_floating(type)) return update(kind, access);
    // Against a positive real, others compare as their bits do with a sign. Against a negative one
    // they compare as their bits do without a sign, but in reverse.
    const Type bits = signed_type(size_of(type));
    const Operand pointer(access.pointer.bitcast(bits, at), at);
    const Value value = access.value.bitcast(bits, at);
    const Value negative = value < 0;
    const Operand admitted = access.mask ? Operand(*access.mask, at) : Operand(true, at);
    const Value if_positive = update(kind, {pointer, value, admitted & ~negative});
    const Value if_negative =
        update(fmt::format("u{}", opposite), {pointer, value, admitted & negative});
    return where(negative, if_negative, if_positive).bitcast(type, at);
  }
};

}  // namespace

Value program_id(int axis, Location at) { return grid_query("get_program_id", axis, at); }
Value num_programs(int axis, Location at) { return grid_query("get_num_programs", axis, at); }

Value load(const Operand& pointer, const Operand& mask, const Operand& other) {
  return read(pointer, mask, other, "");
}

Value volatile_load(const Operand& pointer, const Operand& mask, const Operand& other) {
  return read(pointer, mask, other, " {isVolatile = true}");
}

void store(const Operand& pointer, const Operand& value, const Operand& mask) {
  Trace& trace = Trace::current();
  const Access access(pointer, value, mask);
  trace.statement(pointer.at,
                  fmt::format("tt.store {} : {}", trace.names_of(access.for_writing(), pointer.at),
                              trace.type_of(access.pointer)));
}

Value atomic_add(const Operand& pointer, const Operand& value, const Operand& mask,
                 Ordering ordering, Scope scope) {
  const Trace& trace = Trace::current();
  const Access access(pointer, value, mask);
  const Type type = access.pointer.type();
  if (trace.working_type(type) != type || type == boolean) {
    trace.refuse(pointer.at, fmt::format("The device cannot add {} atomically.", to_string(type)));
  }
  return Atomic{ordering, scope, pointer.at}.update(is_floating(type) ? "fadd" : "add", access);
}

Value atomic_max(const Operand& pointer, const Operand& value, const Operand& mask,
                 Ordering ordering, Scope scope) {
  return Atomic{ordering, scope, pointer.at}.bound("max", "min", {pointer, value, mask});
}

Value atomic_min(const Operand& pointer, const Operand& value, const Operand& mask,
                 Ordering ordering, Scope scope) {
  return Atomic{ordering, scope, pointer.at}.bound("min", "max", {pointer, value, mask});
}

Value atomic_and(const Operand& pointer, const Operand& value, const Operand& mask,
                 Ordering ordering, Scope scope) {
  return Atomic{ordering, scope, pointer.at}.update_bits("and", {pointer, value, mask});
}

Value atomic_or(const Operand& pointer, const Operand& value, const Operand& mask,
                Ordering ordering, Scope scope) {
  return Atomic{ordering, scope, pointer.at}.update_bits("or", {pointer, value, mask});
}

Value atomic_xor(const Operand& pointer, const Operand& value, const Operand& mask,
                 Ordering ordering, Scope scope) {
  return Atomic{ordering, scope, pointer.at}.update_bits("xor", {pointer, value, mask});
}

Value atomic_xchg(const Operand& pointer, const Operand& value, const Operand& mask,
                  Ordering ordering, Scope scope) {
  return Atomic{ordering, scope, pointer.at}.update("exch", {pointer, value, mask});
}

Value atomic_cas(const Operand& pointer, const Operand& expected, const Operand& value,
                 Ordering ordering, Scope scope) {
  const Dims shape = common_shape({pointer, expected, value});
  const Access access({broadcast_to(pointer, shape), pointer.at}, value, true);
  return Atomic{ordering, scope, pointer.at}.emit(
      "tt.atomic_cas", {access.pointer, as(expected, access.value.type(), shape), access.value});
}

Value atomic_load(const Operand& pointer, const Operand& mask, Ordering ordering, Scope scope) {
  const Atomic atomic{ordering, scope, pointer.at};
  atomic.allow_only(Ordering::acquire);
  const Access access(pointer, 0, mask);
  Values operands{access.pointer};
  if (access.mask) operands.push_back(*access.mask);
  return atomic.emit("tt.atomic_load", operands);
}

void atomic_store(const Operand& pointer, const Operand& value, const Operand& mask,
                  Ordering ordering, Scope scope) {
  Trace& trace = Trace::current();
  const Atomic atomic{ordering, scope, pointer.at};
  atomic.allow_only(Ordering::release);
  const Access access(pointer, value, mask);
  trace.statement(pointer.at,
                  fmt::format("tt.atomic_store {} : {}", atomic.with(access.for_writing()),
                              trace.type_of(access.pointer)));
}

Value atomic_poll(const Operand& pointer, const Operand& expected, Ordering ordering, Scope scope,
                  const std::optional<Operand>& timeout_ns) {
  Trace& trace = Trace::current();
  const Atomic atomic{ordering, scope, pointer.at};
  atomic.allow_only(Ordering::acquire);
  const Access access(pointer, expected, true);
  const Values operands{access.pointer, integers({access.value, pointer.at}, "What is polled")};
  std::string text = "tt.atomic_poll " + atomic.with(operands);
  if (timeout_ns) {
    const Value timeout = scalar(*timeout_ns, i64, "A timeout must be a scalar.");
    text += " timeout " + trace.name_of(timeout, pointer.at);
  }
  const TileType type{boolean, access.pointer.shape()};
  return trace.emit(
      type, pointer.at,
      fmt::format("{} : {} -> {}", text, trace.types_of(operands), trace.spell(type)));
}

}  // namespace gems::tl
