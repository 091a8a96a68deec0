// The operations that reach outside a program: the grid, and memory.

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

}  // namespace

Value program_id(int axis, Location at) { return grid_query("get_program_id", axis, at); }
Value num_programs(int axis, Location at) { return grid_query("get_num_programs", axis, at); }

Value load(const Operand& pointer, const Operand& mask, const Operand& other) {
  Trace& trace = Trace::current();
  const Access access(pointer, other, mask);
  Values operands{access.pointer};
  if (access.mask) operands.insert(operands.end(), {*access.mask, access.value});
  return trace.emit(Type::of(access.value), pointer.at,
                    fmt::format("tt.load {} : {}", trace.names_of(operands, pointer.at),
                                trace.type_of(access.pointer)));
}

void store(const Operand& pointer, const Operand& value, const Operand& mask) {
  Trace& trace = Trace::current();
  const Access access(pointer, value, mask);
  trace.statement(pointer.at,
                  fmt::format("tt.store {} : {}", trace.names_of(access.for_writing(), pointer.at),
                              trace.type_of(access.pointer)));
}

Value atomic_add(const Operand& pointer, const Operand& value, const Operand& mask) {
  Trace& trace = Trace::current();
  const Access access(pointer, value, mask);
  const DType type = access.pointer.type();
  if (trace.emulates(type) || type == boolean) {
    trace.refuse(pointer.at, fmt::format("The device cannot add {} atomically.", to_string(type)));
  }
  const Values operands = access.for_writing();
  return trace.emit(
      Type::of(access.value), pointer.at,
      fmt::format("tt.atomic_rmw {}, acq_rel, gpu, {} : ({}) -> {}",
                  is_floating(type) ? "fadd" : "add", trace.names_of(operands, pointer.at),
                  trace.types_of(operands), trace.type_of(access.value)));
}

}  // namespace gems::tl
