#include "runtime/compiler/cpu/row.h"

#include <mlir/IR/Matchers.h>

#include "runtime/compiler/cpu/columns.h"
#include "runtime/compiler/cpu/prefetch.h"

namespace gems::compiler {

using namespace mlir;
using Predicate = Emitter::Predicate;

RowEmitter::RowEmitter(Program& program, const Sweep& sweep, const std::map<View, Buffer>& staged)
    : program_(program),
      emit_(program.emit),
      sweep_(sweep),
      length_(sweep.shape[sweep.axis]),
      width_(static_cast<int>(std::min<std::int64_t>(program.machine.lanes, length_))),
      context_{.axis = sweep.axis, .staged = &staged, .origins = &origins_},
      plain_width_(width_) {
  for (const tt::ReduceOp op : sweep.reductions) reductions_.emplace_back(program, op, sweep.axis);
  survey();
  SmallVector<Buffer> results;
  for (const Reduction& reduction : reductions_) llvm::append_range(results, reduction.buffers());
  if (staged.empty() && divisions_.empty()) begin_ = reduce_columns(program, sweep, results);
  if (!begin_) begin_ = emit_.index(0);
}

void RowEmitter::survey() {
  const auto is_uniform = [&](const View& view) {
    return program_.lanes.along(view, sweep_.axis) == Lanes::uniform;
  };
  const auto is_leaf = [&](const View& view) {
    return is_uniform(view) || context_.staged->contains(view);
  };
  bool is_narrow = true;  // Each value of a step fits one register.
  const auto note_access = [&](const View& pointers, const View& mask) {
    const Lanes lanes = program_.lanes.along(pointers, sweep_.axis);
    if (lanes == Lanes::affine) contiguous_.push_back(pointers);
    is_narrow &= lanes == Lanes::affine || lanes == Lanes::uniform;
    if (mask.value) masks_.push_back(mask);
  };
  SmallVector<View> choices;
  int cost = 0;
  const auto visit = [&](const View& view) {
    if (is_uniform(view)) uniforms_.push_back(view);
    const bool is_read = is_leaf(view) || program_.holds(view.value);
    if (!is_uniform(view) && (is_read || !is_index_arithmetic(view.value.getDefiningOp()))) {
      is_narrow &= bytes_of(emit_.lowered(view.value.getType())) <= 4;
    }
    if (is_read) return;
    cost += cost_of(view.value.getDefiningOp());
    if (program_.lanes.makes_runs(view, sweep_.axis)) divisions_.push_back(view);
    if (auto select = view.value.getDefiningOp<arith::SelectOp>()) {
      choices.push_back(view.operand(select.getCondition()));
    }
    if (auto load = view.value.getDefiningOp<tt::LoadOp>(); load) {
      note_access(view.operand(load.getPointer()),
                  load.getMask() ? view.operand(load.getMask()) : View());
    }
  };
  program_.walk(sweep_.roots(), visit, is_leaf);
  if (tt::StoreOp store = sweep_.store) {
    note_access(View::of(store.getPointer()), store.getMask() ? View::of(store.getMask()) : View());
  }
  // Such as the causal mask of attention's scores.
  if (masks_.empty()) masks_ = choices;
  for (const Prefetch& prefetch : sweep_.prefetches) contiguous_.push_back(prefetch.pointers);

  choose_steps(cost, is_narrow);
}

void RowEmitter::choose_steps(int cost, bool is_narrow) {
  // With this much work for each vector, the processor does not look far enough ahead by itself.
  streams_ = sweep_.store != nullptr && cost > 8 && length_ >= kLongRow;
  is_cheap_ = cost <= 2 && (sweep_.store != nullptr || !sweep_.fills.empty());
  if (!llvm::all_of(reductions_, [](const Reduction& r) { return r.can_split(); })) return;

  // Unrolling hides the latency of a reduction's chain and the cost of the loop. A long body does
  // that by itself, and each copy costs compile time.
  const std::int64_t vectors = length_ / width_ / (reductions_.empty() ? 1 : 4);
  unroll_ = cost > 8 ? 1 : static_cast<int>(std::clamp<std::int64_t>(vectors, 1, 4));

  // A long body is mostly one chain, of which the processor holds too few turns to stay busy. LLVM
  // interleaves two if they are one vector of twice the width.
  const int wide = 2 * width_;
  const auto has_room = [&](const Fill& fill) {
    return fill.buffer.panel == 0 || fill.buffer.panel >= wide;
  };
  if (is_narrow && length_ >= wide && llvm::all_of(sweep_.fills, has_room)) {
    plain_width_ = wide;
    unroll_ = std::max(unroll_ / 2, 1);
  }
}

void RowEmitter::emit_row(const Values& position) {
  position_ = position;
  context_.outer = nullptr;
  Cursor row = cursor_at(emit_.index(0), 1);
  for (const View& view : uniforms_) row.at(view);
  context_.outer = &row;
  Cursor start = cursor_at(emit_.index(0), 1);
  for (const View& pointers : contiguous_) origins_[pointers] = start.at(pointers);

  Values registers =
      over_reductions([&](Reduction& reduction, std::size_t) { return reduction.start(width_); });
  const Value end = emit_.bit_and(emit_.add(sweep_.end(emit_, sweep_.axis), width_ - 1), -width_);
  if (sweep_.rare || length_ == 1) {
    registers = emit_loop(emit_.index(0), end, registers, width_, 1, nullptr);
  } else {
    Stretches stretches = find_stretches(start);
    if (!sweep_.extents.empty()) {
      stretches.full = emit_.min(stretches.full, end);
      stretches.live = emit_.min(stretches.live, end);
    }
    registers =
        divisions_.empty() ? emit_plain(stretches, registers) : emit_in_runs(stretches, registers);
    if (!stretches.masks.empty()) {
      registers =
          emit_loop(after_done(stretches.live), end, registers, width_, 1, [&](Cursor& cursor) {
            for (const View& mask : stretches.masks) cursor.assume(mask, false);
          });
    }
  }
  over_reductions([&](Reduction& reduction, std::size_t offset) {
    reduction.finish_row(position,
                         Values(ArrayRef(registers).slice(offset, reduction.register_count())));
    return Values();
  });
  context_.outer = nullptr;
}

void RowEmitter::publish() {
  for (Reduction& reduction : reductions_) reduction.publish();
}

RowEmitter::Stretches RowEmitter::find_stretches(Cursor& start) {
  Stretches stretches{.full = emit_.index(length_), .live = emit_.index(length_)};
  std::map<View, MaskBounds> bounded;
  for (const View& mask : masks_) {
    if (bounded.contains(mask)) continue;
    const MaskBounds bounds = bounds_of(program_, start, mask, sweep_.axis, length_);
    if (bounds.conditions.empty()) continue;
    stretches.full = bounded.empty() ? bounds.full : emit_.min(stretches.full, bounds.full);
    stretches.live = bounded.empty() ? bounds.live : emit_.max(stretches.live, bounds.live);
    stretches.conditions.append(bounds.conditions);
    stretches.masks.push_back(mask);
    bounded.emplace(mask, bounds);
  }
  // A store has its sweep to itself, and past its own mask there is nothing to do.
  if (tt::StoreOp store = sweep_.store;
      store && store.getMask() && bounded.contains(masks_.back())) {
    stretches.live = bounded[masks_.back()].live;
    stretches.masks.clear();
  }
  stretches.live = emit_.bit_and(emit_.add(stretches.live, width_ - 1), -width_);
  return stretches;
}

Values RowEmitter::emit_plain(const Stretches& stretches, const Values& registers) {
  const std::size_t count = registers.size();
  Values sets;
  for (int copy = 0; copy < unroll_; ++copy) {
    sets.append(over_reductions([&](Reduction& r, std::size_t) { return r.start(plain_width_); }));
  }
  const Value end = emit_.bit_and(stretches.full, -std::int64_t{plain_width_} * unroll_);
  const auto bypasses = find_bypasses(stretches.full);
  bool is_first_copy = true;
  sets = emit_loop(begin_, end, sets, plain_width_, unroll_, [&](Cursor& cursor) {
    for (const View& condition : stretches.conditions) cursor.assume(condition, true);
    if (tt::StoreOp store = sweep_.store)
      cursor.bypass_caches_if(bypasses.lookup(store.getPointer()));
    if (std::exchange(is_first_copy, false)) {
      emit_prefetches(cursor.position()[sweep_.axis], stretches.full, bypasses);
    }
  });

  if (plain_width_ > width_) {
    Values narrow;
    for (int first = 0; first < plain_width_; first += width_) {
      for (const Value wide : sets) {
        narrow.push_back(emit_.shuffle(wide, wide, width_, [&](int i) { return first + i; }));
      }
    }
    sets = narrow;
  }
  for (std::size_t half = unroll_ * plain_width_ / width_ / 2; half > 0; half /= 2) {
    Values merged;
    for (std::size_t set = 0; set < half; ++set) {
      merged.append(over_reductions([&](Reduction& reduction, std::size_t offset) {
        const auto part = [&](std::size_t which) {
          return ArrayRef(sets).slice(which * count + offset, reduction.register_count());
        };
        return reduction.merge(part(set), part(set + half));
      }));
    }
    sets = merged;
  }
  Value rest = after_done(end);
  if (is_cheap_ && plain_width_ * unroll_ > 2 * width_ && !masks_.empty()) {
    const Value whole = after_done(emit_.bit_and(stretches.full, -width_));
    sets = emit_loop(std::exchange(rest, whole), whole, sets, width_, 1, [&](Cursor& cursor) {
      for (const View& condition : stretches.conditions) cursor.assume(condition, true);
    });
  }
  return emit_loop(rest, stretches.live, sets, width_, 1, nullptr);
}

// Each turn takes the whole vectors that lie within one run of every division, with one scalar
// division for them all, and then the one vector that crosses into the next run.
Values RowEmitter::emit_in_runs(const Stretches& stretches, const Values& registers) {
  const auto turn = [&](const Values& carried) {
    const Value begin = carried.back();
    Cursor start = cursor_at(begin, 1);
    Value end = emit_.max(stretches.full, begin);
    for (const View& division : divisions_) {
      Operation* op = division.value.getDefiningOp();
      const Value dividend = start.at(division.operand(op->getOperand(0)));
      const Value divisor = start.at(division.operand(op->getOperand(1)));
      const Value positive = emit_.compare(Predicate::sgt, divisor, 0);
      const Value plain = emit_.bit_and(positive, emit_.compare(Predicate::sge, dividend, 0));
      const Value period = emit_.select(plain, divisor, emit_.integer(divisor.getType(), 1));
      const Value left = emit_.sub(period, emit_.op<arith::RemSIOp>(dividend, period));
      const Value lanes = emit_.min(emit_.resize(left, emit_.getI64Type()), emit_.index(length_));
      end = emit_.min(end, emit_.add(begin, lanes));
      start.at(division);
    }
    const Value whole = emit_.bit_and(end, -width_);
    Values next = emit_loop(
        begin, whole, Values(ArrayRef(carried).drop_back()), width_, 1, [&](Cursor& cursor) {
          for (const View& condition : stretches.conditions) cursor.assume(condition, true);
          const Value moved = emit_.sub(cursor.position()[sweep_.axis], begin);
          for (const View& division : divisions_) {
            Value first = start.at(division);
            if (program_.lanes.along(division, sweep_.axis, /*in_run=*/true) == Lanes::affine) {
              first = emit_.add(first, emit_.resize(moved, first.getType()));
            }
            cursor.assume_in_run(division, first);
          }
        });
    const Value past = emit_.add(emit_.max(end, emit_.add(begin, 1)), width_ - 1);
    const Value crossed = emit_.bit_and(past, -width_);
    next = emit_loop(whole, crossed, next, width_, 1, nullptr);
    next.push_back(crossed);
    return next;
  };
  const auto unfinished = [&](const Values& carried) {
    return emit_.compare(Predicate::slt, carried.back(), stretches.live);
  };
  Values carried = registers;
  carried.push_back(emit_.index(0));
  carried = emit_.loop_while(carried, unfinished, turn);
  carried.pop_back();
  return carried;
}

DenseMap<Value, Value> RowEmitter::find_bypasses(Value row_length) {
  DenseMap<Value, Value> bypasses;
  const auto consider = [&](tt::StoreOp store) {
    if (!store || length_ < kLongRow) return;
    const auto origin = origins_.find(View::of(store.getPointer()));
    if (origin == origins_.end()) return;
    const Value lanes = emit_.mul(row_length, tt::lanes_in(store.getPointer()) / length_);
    bypasses[store.getPointer()] =
        bypasses_caches(program_, store, origin->second, lanes, plain_width_);
  };
  consider(sweep_.store);
  for (const Prefetch& prefetch : sweep_.prefetches) consider(prefetch.store);
  return bypasses;
}

void RowEmitter::emit_prefetches(Value lane, Value row_length,
                                 const DenseMap<Value, Value>& bypasses) {
  constexpr std::int64_t kLead = 512;
  const auto ask = [&](const View& pointers, Value ahead) {
    const Type element = emit_.lowered(tt::pointee_of(pointers.value.getType()));
    const Value bypass = bypasses.lookup(pointers.value);
    emit_.when(bypass ? emit_.compare(Predicate::eq, bypass, 0) : Value(), [&] {
      emit_.prefetch(
          emit_.offset(emit_.offset(origins_.at(pointers), element, ahead), element, lane),
          bytes_of(element) * plain_width_ * unroll_, Emitter::Cache::first_level);
    });
  };
  for (const auto& [pointers, store] : sweep_.prefetches) {
    ask(pointers, store ? emit_.index(0) : row_length);
  }
  if (!streams_) return;
  for (const View& pointers : contiguous_) ask(pointers, emit_.index(kLead));
}

Values RowEmitter::emit_loop(Value begin, Value end, const Values& registers, int width, int unroll,
                             Assumptions assumptions) {
  const std::size_t count = registers.size() / unroll;
  const auto body = [&](Value lane, const Values& carried) {
    Values next;
    for (std::int64_t copy = 0; copy < unroll; ++copy) {
      Cursor cursor = cursor_at(emit_.add(lane, copy * width), width);
      if (assumptions) assumptions(cursor);
      next.append(emit_step(cursor, ArrayRef(carried).slice(copy * count, count)));
    }
    return next;
  };
  return emit_.loop(begin, end, std::int64_t{width} * unroll, registers, body);
}

Values RowEmitter::emit_step(Cursor& cursor, ArrayRef<Value> registers) {
  for (const auto& [source, buffer] : sweep_.fills) {
    const Value value = emit_.resize(cursor.lanes(source), buffer.element);
    emit_.store(buffer.address(emit_, cursor.position()), value);
  }
  if (sweep_.store) cursor.store(sweep_.store);
  return over_reductions([&](Reduction& reduction, std::size_t offset) {
    return reduction.step(cursor, registers.slice(offset, reduction.register_count()));
  });
}

Value RowEmitter::after_done(Value lane) {
  return matchPattern(begin_, m_Zero()) ? lane : emit_.max(begin_, lane);
}

Cursor RowEmitter::cursor_at(Value lane, int width) {
  Values position = position_;
  position[sweep_.axis] = lane;
  return {program_, position, width, context_};
}

Values RowEmitter::over_reductions(function_ref<Values(Reduction&, std::size_t)> visit) {
  Values joined;
  std::size_t offset = 0;
  for (Reduction& reduction : reductions_) {
    joined.append(visit(reduction, offset));
    offset += reduction.register_count();
  }
  return joined;
}

}  // namespace gems::compiler
