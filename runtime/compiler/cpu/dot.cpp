#include "runtime/compiler/analysis/next_turn.h"
#include "runtime/compiler/cpu/cursor.h"
#include "runtime/compiler/cpu/sweep.h"
#include "runtime/compiler/cpu/tile_ops.h"

namespace gems::compiler {

using namespace mlir;

namespace {

/// The block of the result that stays in registers while the depth is summed.
struct RegisterBlock {
  int width;    ///< Lanes in a vector.
  int vectors;  ///< Vectors in a row.
  int rows;

  RegisterBlock(const Machine& machine, Type element, std::int64_t m, std::int64_t n) {
    const std::int64_t lanes = machine.lanes / (bytes_of(element) == 8 ? 2 : 1);
    width = static_cast<int>(std::min(lanes, n));
    vectors = static_cast<int>(std::min<std::int64_t>(machine.registers / 8, n / width));
    // Beside the sums go one row of `b`, an element of `a`, and a product where nothing fuses.
    const int fitting = (machine.registers - vectors - 2) / vectors;
    rows = static_cast<int>(std::min<std::int64_t>({fitting, m, 12}));
  }

  std::int64_t columns() const { return std::int64_t{width} * vectors; }
};

struct Product {
  Emitter& emit;
  RegisterBlock block;
  std::int64_t depth;
  Buffer a;
  Buffer b;
  Buffer c;
  Buffer result;

  /// The micro-kernel pauses before each part of the depth, to ask for a little memory. A burst of
  /// requests would stall it.
  std::int64_t parts() const { return std::clamp<std::int64_t>(depth / 16, 1, 16); }

  /// The micro-kernel: `rows` rows of the result, by one panel of `b`. It sums from zero and adds
  /// `c` last, so it never waits for `c`, and a loop over blocks makes no long chain of roundings.
  void multiply(Value row, int rows, Value column, function_ref<void(Value part)> pause) const {
    const auto cell = [&](const Buffer& buffer, Value corner, int index) {
      const std::int64_t lane = std::int64_t{index % block.vectors} * block.width;
      return emit.offset(corner, buffer.element, index / block.vectors * buffer.strides[0] + lane);
    };
    const Value initial = c.address(emit, {row, column});
    const auto add_term = [&](Value k, Values next) {
      const Value lefts = a.address(emit, {row, k});
      const Value rights = b.address(emit, {k, column});
      const Values right = llvm::map_to_vector(llvm::seq(block.vectors), [&](int index) {
        return emit.load(cell(b, rights, index), b.element, block.width);
      });
      for (int i = 0; i < rows; ++i) {
        const Value element = emit.load(cell(a, lefts, i * block.vectors), a.element, 1);
        const Value left = emit.widen(element, block.width);
        for (int j = 0; j < block.vectors; ++j) {
          Value& sum = next[i * block.vectors + j];
          sum = emit.multiply_add(left, right[j], sum);
        }
      }
      return next;
    };
    const auto add_part = [&](Value part, const Values& sums) {
      pause(part);
      const Value first = emit.mul(part, depth / parts());
      return emit.loop(first, emit.add(first, depth / parts()), 1, sums, add_term);
    };
    const Values zeros(rows * block.vectors, emit.widen(emit.zero(a.element), block.width));
    const Values sums = emit.loop(emit.index(0), emit.index(parts()), 1, zeros, add_part);

    const Value final = result.address(emit, {row, column});
    for (auto [index, sum] : llvm::enumerate(sums)) {
      const auto place = static_cast<int>(index);
      const Value before =
          emit.resize(emit.load(cell(c, initial, place), c.element, block.width), a.element);
      const Value total =
          a.element.isInteger() ? emit.add(before, sum) : emit.op<arith::AddFOp>(before, sum);
      emit.store(cell(result, final, place), emit.resize(total, result.element));
    }
  }
};

/// The memory that an operand will be loaded from in the loop's next turn. Packing would wait for
/// it, so each pause of the micro-kernel asks for a few of its rows.
class NextOperand {
 public:
  NextOperand(Program& program, tt::DotOp dot, Value operand, std::int64_t pauses)
      : program_(program) {
    constexpr std::int64_t kMostBytesPerPause = 24 * kCacheLine;
    Operation* source = operand.getDefiningOp();
    while (isa_and_nonnull<arith::ExtFOp, arith::ExtSIOp, tt::TransOp>(source)) {
      source = source->getOperand(0).getDefiningOp();
    }
    auto load = dyn_cast_or_null<tt::LoadOp>(source);
    if (!load || tt::shape_of(load).size() != 2) return;
    const auto shape = tt::shape_of(load);
    const auto is_contiguous = [&](int axis) {
      return program.lanes.along(View::of(load.getPointer()), axis) == Lanes::affine;
    };
    across_ = is_contiguous(1) ? 0 : 1;
    row_bytes_ = shape[1 - across_] * bytes_of(program.emit.lowered(load.getType()));
    rows_per_pause_ = llvm::divideCeilSigned(shape[across_], pauses);
    if (!is_contiguous(1 - across_) || rows_per_pause_ * row_bytes_ > kMostBytesPerPause) return;
    OpBuilder builder(dot);
    pointers_ = in_next_turn(builder, load.getPointer());
  }

  void prefetch_share(Value pause) const {
    if (!pointers_) return;
    Emitter& emit = program_.emit;
    const std::int64_t rows = tt::shape_of(pointers_)[across_];
    const Value first = emit.mul(pause, rows_per_pause_);
    emit.loop(first, emit.min(emit.add(first, rows_per_pause_), emit.index(rows)), 1, {},
              [&](Value row, const Values&) {
                Values position(2, emit.index(0));
                position[across_] = row;
                Cursor start(program_, position, 1, {.axis = 1 - across_});
                emit.prefetch(start.at(View::of(pointers_)), row_bytes_,
                              Emitter::Cache::second_level);
                return Values();
              });
  }

 private:
  Program& program_;
  Value pointers_;
  int across_ = 0;
  std::int64_t row_bytes_ = 0;
  std::int64_t rows_per_pause_ = 0;
};

/// One matrix of a batch.
Buffer matrix_of(Emitter& emit, Buffer batch, Value index, std::int64_t elements) {
  batch.base = emit.offset(batch.base, batch.element, emit.mul(index, elements));
  batch.strides.erase(batch.strides.begin(), batch.strides.end() - 2);
  return batch;
}

}  // namespace

void emit_dot(Program& program, tt::DotOp op) {
  Emitter& emit = program.emit;
  const auto shape = tt::shape_of(op);
  const std::int64_t m = shape[shape.size() - 2];
  const std::int64_t n = shape.back();
  const std::int64_t depth = tt::shape_of(op.getA()).back();
  Type sum = op.getType().getElementType();
  if (bytes_of(sum) < 4) sum = sum.isInteger() ? Type(emit.getI32Type()) : emit.getF32Type();
  const RegisterBlock block(program.machine, sum, m, n);

  // Loading an operand is its packing: `a` by rows, and `b` in panels as wide as the block.
  Buffer a = program.buffers.lookup(op.getA());
  if (a.element != sum) {
    a = program.allocate(tt::shape_of(op.getA()), sum);
    emit_fill(program, op.getA(), a);
  }
  Buffer b = program.allocate(tt::shape_of(op.getB()), sum);
  b.strides[shape.size() - 2] = b.panel = block.columns();
  b.panel_stride = depth * b.panel;
  emit_fill(program, op.getB(), b);

  const Buffer result = program.memory_for(op);
  const Buffer c = program.buffers.lookup_or(op.getC(), result);
  if (!program.buffers.contains(op.getC())) emit_fill(program, op.getC(), c);

  emit.loop(tt::lanes_in(op) / (m * n), 1, [&](Value matrix) {
    const Product product{emit,
                          block,
                          depth,
                          matrix_of(emit, a, matrix, m * depth),
                          matrix_of(emit, b, matrix, depth * n),
                          matrix_of(emit, c, matrix, m * n),
                          matrix_of(emit, result, matrix, m * n)};
    // A panel stays in the first-level cache while all rows pass by it.
    const auto leftover = static_cast<int>(m % block.rows);
    const std::int64_t blocks = m / block.rows;
    const std::int64_t pauses = blocks * (n / block.columns()) * product.parts();
    const NextOperand next_a(program, op, op.getA(), pauses);
    const NextOperand next_b(program, op, op.getB(), pauses);
    emit.loop(n / block.columns(), 1, [&](Value panel) {
      const Value column = emit.mul(panel, block.columns());
      emit.loop(blocks, 1, [&](Value index) {
        const Value call = emit.add(emit.mul(panel, blocks), index);
        product.multiply(emit.mul(index, block.rows), block.rows, column, [&](Value part) {
          const Value pause = emit.add(emit.mul(call, product.parts()), part);
          next_a.prefetch_share(pause);
          next_b.prefetch_share(pause);
        });
      });
      if (leftover > 0) product.multiply(emit.index(m - leftover), leftover, column, [](Value) {});
    });
  });
  program.buffers[op] = result;
}

}  // namespace gems::compiler
