#include "runtime/compiler/cpu/mask_bounds.h"

#include <optional>

namespace gems::compiler {

using namespace mlir;
using Predicate = Emitter::Predicate;

namespace {

/// A comparison of a lane counter with a uniform limit: `counter < limit`, with `<=` if
/// `inclusive`, and the opposite of that if `negated`.
struct Threshold {
  View counter;
  View limit;
  bool inclusive;
  bool negated;
};

std::optional<Threshold> as_threshold(Program& program, const View& condition, int axis) {
  auto compare = condition.value.getDefiningOp<arith::CmpIOp>();
  if (!compare || program.holds(condition.value)) return std::nullopt;
  const Predicate how = compare.getPredicate();
  const bool greater = how == Predicate::sgt || how == Predicate::sge;
  if (!greater && how != Predicate::slt && how != Predicate::sle) return std::nullopt;
  const bool or_equal = how == Predicate::sle || how == Predicate::sge;

  View counter = condition.operand(compare.getLhs());
  View limit = condition.operand(compare.getRhs());
  const bool swapped = program.lanes.along(counter, axis) == Lanes::uniform;
  if (swapped) std::swap(counter, limit);
  if (program.lanes.along(counter, axis) != Lanes::affine ||
      program.lanes.along(limit, axis) != Lanes::uniform) {
    return std::nullopt;
  }
  const bool negated = greater != swapped;
  return Threshold{counter, limit, or_equal != negated, negated};
}

/// How many of `length` counters from `first` are under `limit`. It cannot overflow.
Value lanes_under(Emitter& emit, Value first, Value limit, bool inclusive, std::int64_t length) {
  const int extra = inclusive ? 1 : 0;
  const Value some = emit.compare(inclusive ? Predicate::sle : Predicate::slt, first, limit);
  const Value gap = emit.sub(limit, first);
  const Value count = emit.op<arith::MinUIOp>(gap, emit.integer(gap.getType(), length - extra));
  const Value lanes = emit.resize(emit.add(count, extra), emit.getI64Type());
  return emit.select(some, lanes, emit.index(0));
}

}  // namespace

MaskBounds bounds_of(Program& program, Cursor& start, const View& mask, int axis,
                     std::int64_t length) {
  Emitter& emit = program.emit;
  const Value none = emit.index(0);
  const Value all = emit.index(length);
  MaskBounds bounds{.full = all, .live = all};
  for (const View& condition : conjuncts_of(program, mask)) {
    Value full;
    Value live;
    if (program.lanes.along(condition, axis) == Lanes::uniform) {
      full = live = emit.select(start.at(condition), all, none);
    } else if (const auto threshold = as_threshold(program, condition, axis)) {
      const Value first = start.at(threshold->counter);
      const Value under =
          lanes_under(emit, first, start.at(threshold->limit), threshold->inclusive, length);
      full = live = under;
      if (threshold->negated) {
        full = emit.select(emit.compare(Predicate::eq, under, none), all, none);
        live = emit.select(emit.compare(Predicate::eq, under, all), none, all);
      }
      const Value wraps = emit.compare(Predicate::slt, emit.add(first, length - 1), first);
      full = emit.select(wraps, none, full);
      live = emit.select(wraps, all, live);
    } else {
      continue;
    }
    const bool alone = bounds.conditions.empty();
    bounds.full = alone ? full : emit.min(bounds.full, full);
    bounds.live = alone ? live : emit.min(bounds.live, live);
    bounds.conditions.push_back(condition);
  }
  return bounds;
}

}  // namespace gems::compiler
