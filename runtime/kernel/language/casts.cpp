#include "runtime/kernel/language/operands.h"

namespace gems::tl {
namespace {

Value convert(const Value& x, std::string_view op, Type to, const Location& at) {
  Trace& trace = Trace::current();
  const TileType type{to, x.shape()};
  return trace.emit(type, at,
                    fmt::format("arith.{} {} : {} to {}", op, trace.name_of(x, at),
                                trace.type_of(x), trace.spell(type)));
}

/// One of the conversions that `arith` lacks.
Value convert_tt(const Value& x, std::string_view op, const TileType& type, const Location& at,
                 std::string_view attributes = "") {
  Trace& trace = Trace::current();
  return trace.emit(type, at,
                    fmt::format("tt.{} {}{} : {} -> {}", op, trace.name_of(x, at), attributes,
                                trace.type_of(x), trace.spell(type)));
}

// On a device without BF16, the conversions are integer arithmetic in the kernel itself.

Value from_bf16_bits(const Value& x, const Location& at) {
  return (convert(x, "extui", i32, at) << 16).bitcast(f32);
}

/// As f32, cut toward a neighbour and with its last bit set if anything was dropped, so that
/// rounding it again to bf16 or fp8 is as good as rounding once.
Value round_to_odd(Value x) {
  if (x.type() == f64) {
    const Value near = x.to(f32);
    const Value above = abs(near) > abs(x);
    const Value inexact = above | (abs(near) < abs(x));
    return ((near.bitcast(i32) - above) | inexact).bitcast(f32);
  }
  const auto bits = static_cast<int>(is_floating(x.type()) ? 0 : 8 * size_of(x.type()));
  for (int dropped = 14; dropped + 10 < bits; dropped += 14) {
    const std::int64_t low = (std::int64_t{1} << dropped) - 1;
    x = where(abs(x) >= (low + 1) << 10, (x | ((x & low) + low)) & as(~low, x.type()), x);
  }
  return x.to(f32);
}

Value to_bf16_bits(const Value& x, Rounding rounding) {
  const Value real = round_to_odd(x);
  Value bits = real.bitcast(i32);
  if (rounding == Rounding::nearest_even) bits = bits + 0x7fff + ((bits >> 16) & 1);
  return Trace::relabel(where(real != real, 0x7fc0, bits >> 16).to(i16), bf16);
}

/// To a real that is narrower than f32, or from f64 to f32.
Value round(const Value& x, Type type, Rounding rounding, const Location& at) {
  if (Trace::current().emulates(type)) return to_bf16_bits(x, rounding);
  return convert_tt(type == f32 ? x : round_to_odd(x), "fp_to_fp", {type, x.shape()}, at,
                    rounding == Rounding::nearest_even ? ", rounding = rtne" : ", rounding = rtz");
}

}  // namespace

Value Value::to(Type type, Location at) const {
  const Trace& trace = Trace::current();
  if (is_pointer_) trace.refuse(at, "A pointer is not a number. Load it first.");
  if (type == type_) return *this;
  if (is_fp8(type_)) return convert_tt(*this, "fp_to_fp", {f32, shape_}, at).to(type, at);
  if (type == boolean) return Operand(*this, at) != 0;
  if (trace.emulates(type_)) return from_bf16_bits(*this, at).to(type, at);
  if (trace.emulates(type) || is_fp8(type)) return round(*this, type, Rounding::nearest_even, at);

  const bool grows = type_ == boolean || size_of(type) > size_of(type_);
  const bool same_size = !grows && size_of(type) == size_of(type_);
  if (is_floating(type_) && is_floating(type)) {
    return same_size ? to(f32, at).to(type, at)
                     : convert(*this, grows ? "extf" : "truncf", type, at);
  }
  if (is_floating(type_)) {
    // By way of i32, a value that is too large for a narrow type wraps, as it does in PyTorch.
    if (size_of(type) < 4) return to(i32, at).to(type, at);
    return convert(*this, is_unsigned(type) ? "fptoui" : "fptosi", type, at);
  }
  if (is_floating(type)) return convert(*this, is_unsigned(type_) ? "uitofp" : "sitofp", type, at);
  if (same_size) return Trace::relabel(*this, type);
  return convert(*this, !grows ? "trunci" : is_unsigned(type_) ? "extui" : "extsi", type, at);
}

Value Value::to(Type type, Rounding rounding, Location at) const {
  if (!is_floating(type_) || !is_floating(type)) {
    Trace::current().refuse(at, fmt::format("Only reals have a choice of rounding, not {} to {}.",
                                            to_string(type_), to_string(type)));
  }
  if (rounding == Rounding::nearest_even || type == type_ || size_of(type) > size_of(type_)) {
    return to(type, at);
  }
  return round(to(widened(type_), at), type, rounding, at);
}

Value Value::bitcast(Type type, Location at) const {
  const Trace& trace = Trace::current();
  const bool fits = size_of(type) == size_of(type_) && (type == boolean) == (type_ == boolean);
  if (!fits && !is_pointer_) {
    trace.refuse(at, fmt::format("The bits of {} are not those of {}.", trace.type_of(*this),
                                 to_string(type)));
  }
  if (trace.spell({type}) == trace.spell({type_})) return Trace::relabel(*this, type);
  if (is_pointer_ || is_fp8(type) || is_fp8(type_)) {
    return convert_tt(*this, "bitcast", {type, shape_, is_pointer_}, at);
  }
  return convert(*this, "bitcast", type, at);
}

Value ptr_to_int(const Operand& pointer) {
  const Value value = value_of(pointer);
  if (!value.is_pointer()) Trace::current().refuse(pointer.at, "This needs a pointer.");
  return convert_tt(value, "ptr_to_int", {i64, value.shape()}, pointer.at);
}

Value int_to_ptr(const Operand& address, Type pointee) {
  const Value value = integers(address, "An address").to(i64, address.at);
  return convert_tt(value, "int_to_ptr", {pointee, value.shape(), true}, address.at);
}

}  // namespace gems::tl
