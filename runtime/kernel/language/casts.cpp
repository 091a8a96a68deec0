#include "runtime/kernel/language/operands.h"

namespace gems::tl {
namespace {

Value convert(const Value& x, std::string_view op, DType to, const Location& at) {
  Trace& trace = Trace::current();
  const Type type{to, x.shape()};
  return trace.emit(type, at,
                    fmt::format("arith.{} {} : {} to {}", op, trace.name_of(x, at),
                                trace.type_of(x), trace.spell(type)));
}

// On a device without BF16, the conversions are integer arithmetic in the kernel itself.

Value from_bf16_bits(const Value& x, const Location& at) {
  return (convert(x, "extui", i32, at) << 16).bitcast(f32);
}

/// As f32, cut toward a neighbour and with its last bit set if anything was dropped, so that
/// rounding it again to bf16 is as good as rounding once.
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
    x = where(abs(x) >= (low + 1) << 10, (x | ((x & low) + low)) & ~low, x);
  }
  return x.to(f32);
}

Value to_bf16_bits(const Value& x) {
  const Value real = round_to_odd(x);
  const Value bits = real.bitcast(i32);
  const Value nearest_even = (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
  return Trace::relabel(where(real != real, 0x7fc0, nearest_even).to(i16), bf16);
}

}  // namespace

Value Value::to(DType type, Location at) const {
  const Trace& trace = Trace::current();
  if (is_pointer_) trace.refuse(at, "A pointer is not a number. Load it first.");
  if (type == type_) return *this;
  if (type == boolean) return Operand(*this, at) != 0;
  if (trace.emulates(type_)) return from_bf16_bits(*this, at).to(type, at);
  if (trace.emulates(type)) return to_bf16_bits(*this);

  const bool grows = type_ == boolean || size_of(type) > size_of(type_);
  const bool same_size = !grows && size_of(type) == size_of(type_);
  if (is_floating(type_) && is_floating(type)) {
    return same_size ? to(f32, at).to(type, at)
                     : convert(*this, grows ? "extf" : "truncf", type, at);
  }
  if (is_floating(type_)) {
    // By way of i32, a value that is too large for a narrow type wraps, as it does in PyTorch.
    return size_of(type) < 4 ? to(i32, at).to(type, at) : convert(*this, "fptosi", type, at);
  }
  if (is_floating(type)) return convert(*this, is_unsigned(type_) ? "uitofp" : "sitofp", type, at);
  if (same_size) return Trace::relabel(*this, type);
  return convert(*this, !grows ? "trunci" : is_unsigned(type_) ? "extui" : "extsi", type, at);
}

Value Value::bitcast(DType type, Location at) const {
  const Trace& trace = Trace::current();
  if (is_pointer_ || size_of(type) != size_of(type_) || (type == boolean) != (type_ == boolean)) {
    trace.refuse(at, fmt::format("The bits of {} are not those of {}.", trace.type_of(*this),
                                 to_string(type)));
  }
  if (trace.spell({type}) == trace.spell({type_})) return Trace::relabel(*this, type);
  return convert(*this, "bitcast", type, at);
}

}  // namespace gems::tl
