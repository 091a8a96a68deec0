#include "runtime/compiler/cpu/factors.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

#include "runtime/compiler/analysis/next_turn.h"
#include "runtime/compiler/cpu/pairs.h"
#include "runtime/compiler/cpu/sweep.h"

namespace gems::compiler {

using namespace mlir;
using Predicate = Emitter::Predicate;

namespace {

/// Whether a matrix is the sum of one that is the same in each row and one that is in each column.
bool is_separable(Program& program, const View& view) {
  const auto is_uniform = [&](int loop) {
    return program.lanes.along(view, loop) == Lanes::uniform;
  };
  if (is_uniform(0) || is_uniform(1)) return true;
  Operation* op = view.value.getDefiningOp();
  return !program.holds(view.value) &&
         (is_view(op) || isa<tt::AddPtrOp, arith::AddIOp, arith::SubIOp, arith::ExtSIOp>(op)) &&
         llvm::all_of(op->getOperands(),
                      [&](Value operand) { return is_separable(program, view.operand(operand)); });
}

View pointers_of(const View& load) {
  return load.operand(load.value.getDefiningOp<tt::LoadOp>().getPointer());
}

}  // namespace

Buffer matrix_of(Emitter& emit, Buffer batch, Value index) {
  const std::size_t rank = batch.strides.size();
  if (rank == 2) return batch;
  batch.base = emit.offset(batch.base, batch.element, emit.mul(index, batch.strides[rank - 3]));
  batch.strides.erase(batch.strides.begin(), batch.strides.end() - 2);
  return batch;
}

LeftFactor::LeftFactor(Program& program, Value tile, Type element, const Values& extents,
                       Value packed_columns, bool must_pack)
    : emit_(program.emit), packed_(program.buffers.lookup(tile)) {
  if (packed_.element == element) return;
  const auto shape = tt::shape_of(tile);
  packed_ = program.allocate(shape, element);
  Sweep packing = Sweep::filling(tile, packed_, extents);
  packing.extents.back() = packed_columns;
  // Idle rows of the last block are multiplied too, and stale bytes may be slow subnormal numbers.
  Value& rows = packing.extents[shape.size() - 2];
  rows = emit_.min(emit_.add(rows, 7), emit_.index(shape[shape.size() - 2]));

  const std::optional<View> load = load_behind(program, tile);
  const auto is_scattered = [&](int loop) {
    return program.lanes.along(pointers_of(*load), loop) != Lanes::affine;
  };
  const bool may_stay = !must_pack && load && shape.size() == 2 &&
                        emit_.lowered(load->value.getType()) == element && is_scattered(0) &&
                        is_scattered(1) && is_separable(program, pointers_of(*load));
  const std::optional<Interior> interior =
      may_stay ? std::optional(Interior(program, shape, View::of(tile))) : std::nullopt;
  if (!interior || interior->has_other_conditions) {
    emit_sweep(program, packing);
    return;
  }

  last_row_ = emit_.add(extents[0], -1);
  for (const int dim : {0, 1}) {
    edges_.push_back(program.allocate({shape[dim]}, emit_.pointer_type()));
  }
  const auto covers = [&](int dim) {
    return emit_.compare(Predicate::sge, interior->extents[dim], extents[dim]);
  };
  emit_.when(
      emit_.bit_and(covers(0), covers(1)), [&] { tabulate(program, *load, shape, extents); },
      [&] {
        packing.rare = true;
        emit_sweep(program, packing);
        for (const int dim : {0, 1}) {
          emit_.loop(shape[dim], 1, [&](Value lane) {
            Values position(2);
            position[dim] = lane;
            emit_.store(edges_[dim].address(emit_, lane), packed_.address(emit_, position));
          });
        }
      });
}

void LeftFactor::tabulate(Program& program, const View& load, ArrayRef<std::int64_t> shape,
                          const Values& extents) {
  for (const int dim : {0, 1}) {
    Sweep edge{.shape = {1, 1}, .extents = Values(2, emit_.index(1)), .axis = dim};
    edge.shape[dim] = shape[dim];
    edge.extents[dim] = emit_.max(extents[dim], emit_.index(1));
    edge.fills.push_back({pointers_of(load), edges_[dim]});
    edge.fills[0].buffer.strides = {1, 1};
    emit_sweep(program, edge);
  }
}

LeftFactor LeftFactor::matrix(Value index, Type element) const {
  LeftFactor one = *this;
  one.packed_ = matrix_of(emit_, packed_, index);
  if (element != packed_.element) one.packed_ = as_pairs(one.packed_, element);
  return one;
}

std::function<Values(Value)> LeftFactor::rows(Value first, int count) const {
  if (edges_.empty()) {
    return [this, first, count](Value column) {
      const Value top = packed_.address(emit_, {first, column});
      return llvm::map_to_vector(llvm::seq(count), [&](int row) {
        return emit_.offset(top, packed_.element, row * packed_.strides[0]);
      });
    };
  }
  const auto entry = [this](int dim, Value lane, Type as) {
    return emit_.load(edges_[dim].address(emit_, lane), as, 1);
  };
  const Value corner = entry(0, emit_.index(0), emit_.getI64Type());
  const Values distances = llvm::map_to_vector(llvm::seq(count), [&](int row) {
    const Value readable = emit_.min(emit_.add(first, row), last_row_);
    return emit_.sub(entry(0, readable, emit_.getI64Type()), corner);
  });
  return [this, entry, distances](Value column) {
    const Value top = entry(1, column, emit_.pointer_type());
    return llvm::map_to_vector(
        distances, [&](Value bytes) { return emit_.offset(top, emit_.getI8Type(), bytes); });
  };
}

int StreamedFactor::axis_of(Program& program, Value tile) {
  constexpr int kCheap = 6;
  for (const int axis : {1, 0}) {
    int cost = 0;
    bool streams = false;
    bool gathers = false;
    program.walk(View::of(tile), [&](const View& view) {
      if (program.lanes.along(view, axis) == Lanes::uniform) return;
      if (program.holds(view.value)) {
        gathers |= view.dim_of(axis) != innermost(tt::shape_of(view.value));
        return;
      }
      cost += cost_of(view.value.getDefiningOp());
      if (!view.value.getDefiningOp<tt::LoadOp>()) return;
      (program.lanes.along(pointers_of(view), axis) == Lanes::affine ? streams : gathers) = true;
    });
    if (streams && !gathers && cost <= kCheap) return axis;
  }
  return -1;
}

StreamedFactor::StreamedFactor(Program& program, Value tile, Type element, int axis)
    : program_(program),
      tile_(tile),
      element_(element),
      axis_(axis),
      interior_(program, tt::shape_of(tile), View::of(tile)) {}

Values StreamedFactor::loop(Value rows, int step, Value end_column, const Values& initial,
                            Step body) const {
  Emitter& emit = program_.emit;
  const auto stretch = [&](Value begin, Value end, const Values& carried, bool is_interior) {
    const auto read = [&](Value row, Value column, int width) {
      return emit.resize(interior_.read(View::of(tile_), {row, column}, axis_, width, is_interior),
                         element_);
    };
    return emit.loop(begin, end, step, carried,
                     [&](Value row, const Values& now) { return body(row, read, now); });
  };
  if (interior_.is_everything()) return stretch(emit.index(0), rows, initial, true);
  const Value plain =
      emit.select(emit.compare(Predicate::sle, end_column, interior_.extents[1]),
                  emit.bit_and(emit.min(rows, interior_.extents[0]), -step), emit.index(0));
  return stretch(plain, rows, stretch(emit.index(0), plain, initial, true), false);
}

void StreamedFactor::prefetch(Value row, Value column, std::int64_t lanes) const {
  Emitter& emit = program_.emit;
  Values position{row, column};
  const Value along = std::exchange(position[axis_], emit.index(0));
  Cursor start(program_, position, 1, {.axis = axis_});
  for (const View& pointers : contiguous_pointers(program_, View::of(tile_), axis_)) {
    // Beyond the tile, only arithmetic can be evaluated.
    bool is_computed = true;
    program_.walk(pointers, [&](const View& view) {
      is_computed &= tt::lanes_in(view.value) == 1 ||
                     (!program_.holds(view.value) && !view.value.getDefiningOp<tt::LoadOp>());
    });
    if (!is_computed) continue;
    const Type element = emit.lowered(tt::pointee_of(pointers.value.getType()));
    emit.prefetch(emit.offset(start.at(pointers), element, along), lanes * bytes_of(element),
                  Emitter::Cache::first_level);
  }
}

NextFactor::NextFactor(Program& program, tt::DotOp dot, Value factor, const Values& extents,
                       Value pauses)
    : program_(program) {
  constexpr std::int64_t kMostBytesPerPause = 24 * kCacheLine;
  Emitter& emit = program.emit;
  const std::optional<View> view = load_behind(program, factor);
  if (!view) return;
  auto load = view->value.getDefiningOp<tt::LoadOp>();
  if (tt::shape_of(load).size() != 2) return;
  const auto shape = tt::shape_of(load);
  const auto is_contiguous = [&](int axis) {
    return program.lanes.along(View::of(load.getPointer()), axis) == Lanes::affine;
  };
  across_ = is_contiguous(1) ? 0 : 1;
  if (!is_contiguous(1 - across_) || shape[across_] == 1) return;
  const std::int64_t row_bytes = shape[1 - across_] * bytes_of(emit.lowered(load.getType()));
  piece_bytes_ = std::min(row_bytes, 4 * kCacheLine);
  pieces_in_row_ = row_bytes / piece_bytes_;
  pieces_ =
      emit.mul(emit.min(extents[view->loops[across_]], emit.index(shape[across_])), pieces_in_row_);
  pieces_per_pause_ =
      emit.min(emit.op<arith::DivUIOp>(emit.add(emit.add(pieces_, pauses), -1), pauses),
               emit.index(kMostBytesPerPause / std::max(piece_bytes_, kCacheLine)));
  OpBuilder builder(dot);
  pointers_ = in_next_turn(builder, load.getPointer());
}

void NextFactor::prefetch_share(Value pause) const {
  if (!pointers_) return;
  Emitter& emit = program_.emit;
  const Value first = emit.op<arith::MulIOp>(pause, pieces_per_pause_);
  emit.loop(first, emit.min(emit.add(first, pieces_per_pause_), pieces_), 1, [&](Value piece) {
    Values position(2, emit.index(0));
    position[across_] = emit.op<arith::DivUIOp>(piece, emit.index(pieces_in_row_));
    Cursor start(program_, position, 1, {.axis = 1 - across_});
    const Value skipped = emit.mul(emit.bit_and(piece, pieces_in_row_ - 1), piece_bytes_);
    emit.prefetch(emit.offset(start.at(View::of(pointers_)), emit.getI8Type(), skipped),
                  piece_bytes_, Emitter::Cache::second_level);
  });
}

}  // namespace gems::compiler
