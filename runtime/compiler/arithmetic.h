#pragma once

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/IR/Builders.h>

#include <cstdint>

namespace gems::compiler {

using Values = llvm::SmallVector<mlir::Value>;

/// What one element takes in memory, and what all of a tile's do.
std::int64_t bytes_of(mlir::Type element);
std::int64_t bytes_in(mlir::Value tile);

/// Writes `arith` operations on scalars, vectors or tiles, and folds those that it can.
class Arithmetic : public mlir::ImplicitLocOpBuilder {
 public:
  using Value = mlir::Value;
  using Type = mlir::Type;
  using Predicate = mlir::arith::CmpIPredicate;

  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  template <class Op, class... Args>
  Value op(Args&&... args) {
    return createOrFold<Op>(std::forward<Args>(args)...);
  }
  /// `element` in every lane of `type`.
  Value constant(Type type, mlir::TypedAttr element);
  Value index(std::int64_t value) { return integer(getI64Type(), value); }
  Value integer(Type type, std::int64_t value);
  Value real(Type type, double value);
  Value add(Value a, Value b) { return op<mlir::arith::AddIOp>(a, b); }
  Value add(Value a, std::int64_t b) { return add(a, integer(a.getType(), b)); }
  Value sub(Value a, Value b) { return op<mlir::arith::SubIOp>(a, b); }
  Value mul(Value a, std::int64_t b) { return op<mlir::arith::MulIOp>(a, integer(a.getType(), b)); }
  Value min(Value a, Value b) { return op<mlir::arith::MinSIOp>(a, b); }
  Value max(Value a, Value b) { return op<mlir::arith::MaxSIOp>(a, b); }
  Value bit_and(Value a, Value b) { return op<mlir::arith::AndIOp>(a, b); }
  Value bit_and(Value a, std::int64_t b) { return bit_and(a, integer(a.getType(), b)); }
  Value bit_or(Value a, Value b) { return op<mlir::arith::OrIOp>(a, b); }
  Value shift_left(Value a, int b) { return op<mlir::arith::ShLIOp>(a, integer(a.getType(), b)); }
  Value shift_right(Value a, int b) { return op<mlir::arith::ShRUIOp>(a, integer(a.getType(), b)); }
  /// The same, rounded to nearest even.
  Value shift_right_rounding(Value a, int b);
  Value compare(Predicate how, Value a, Value b) { return op<mlir::arith::CmpIOp>(how, a, b); }
  Value compare(Predicate how, Value a, std::int64_t b) {
    return compare(how, a, integer(a.getType(), b));
  }
  Value compare(mlir::arith::CmpFPredicate how, Value a, Value b) {
    return op<mlir::arith::CmpFOp>(how, a, b);
  }
  Value select(Value condition, Value yes, Value no) {
    return op<mlir::arith::SelectOp>(condition, yes, no);
  }
  /// The type in which elements of this one are summed: never one under 32 bits.
  Type widened(Type element);
  /// Between integers, with sign, or between reals.
  Value resize(Value value, Type element);
  /// Between integers, without sign.
  Value resize_unsigned(Value value, Type element);
  Value bitcast(Value value, Type element);
};

}  // namespace gems::compiler
