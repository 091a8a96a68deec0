// A product keeps a block of its result in registers while the depth is summed. Each block sums
// from zero and adds `c` last, so it never waits for `c`, and a loop over products makes no long
// chain of roundings.

#include "runtime/compiler/cpu/factors.h"
#include "runtime/compiler/cpu/pairs.h"
#include "runtime/compiler/cpu/sweep.h"
#include "runtime/compiler/cpu/tile_ops.h"
#include "runtime/compiler/cpu/transpose.h"

namespace gems::compiler {

using namespace mlir;

namespace {

/// With no more rows than this, the second factor is not packed.
constexpr std::int64_t kThin = 16;
/// With no more than this, the processor's own prefetcher keeps up with it.
constexpr std::int64_t kThinnest = 4;
constexpr std::int64_t kTermsBetweenPauses = 32;

/// `unit` is a power of two.
Value rounded_up(Emitter& emit, Value count, std::int64_t unit) {
  return emit.bit_and(emit.add(count, unit - 1), -unit);
}

/// One product of a batch.
struct Product {
  Emitter& emit;
  Type sum;
  LeftFactor a;
  std::optional<Buffer> c;  ///< None if it is zero.
  Buffer result;
  // How much of it matters.
  Value rows;
  Value columns;
  Value terms;
  bool has_pairs = false;  ///< Then each packed element is two, and `terms` counts those.

  /// How many lanes of a factor's own depth make a term.
  int span() const { return has_pairs ? 2 : 1; }
  Value term_at(Value lane) const { return has_pairs ? emit.shift_right(lane, 1) : lane; }
  Value multiply_add(Value left, Value right, Value total) const {
    return has_pairs ? multiply_add_pairs(emit, left, right, total)
                     : emit.multiply_add(left, right, total);
  }

  /// Takes the sums of a block by rows, with so many vectors in each.
  void finish(Value row, Value column, const Values& sums, int vectors) const {
    const int width = width_of(sums[0]);
    const Value initial = c ? c->address(emit, {row, column}) : Value();
    const Value final = result.address(emit, {row, column});
    for (auto [index, part] : llvm::enumerate(sums)) {
      const auto place = static_cast<std::int64_t>(index);
      const auto cell = [&](const Buffer& buffer, Value corner) {
        return emit.offset(corner, buffer.element,
                           place / vectors * buffer.strides[0] + place % vectors * width);
      };
      Value total = part;
      if (c) {
        total = emit.sum(emit.resize(emit.load(cell(*c, initial), c->element, width), sum), part);
      }
      emit.store(cell(result, final), emit.resize(total, result.element));
    }
  }

  Values zeros(int count, int width) const {
    return Values(count, emit.widen(emit.zero(sum), width));
  }
};

/// Vectors run along the result's rows, and each term adds a column of `a` times a row of `b`.
class OuterProducts {
 public:
  OuterProducts(const Machine& machine, Type sum, std::int64_t m, std::int64_t n,
                std::int64_t depth)
      : width_(static_cast<int>(std::min<std::int64_t>(machine.lanes_of(bytes_of(sum)), n))) {
    // Eight sums are as few as keep the multipliers busy, unless chains are so short that the next
    // block's overlap them.
    const std::int64_t wanted =
        std::max<std::int64_t>(machine.registers / 8, depth > 8 ? 8 / m : 1);
    vectors_ = static_cast<int>(std::min(wanted, n / width_));
    // Beside the sums go one row of `b`, an element of `a`, and a product where nothing fuses.
    const int fitting = (machine.registers - vectors_ - 2) / vectors_;
    tall_ = static_cast<int>(std::min<std::int64_t>(fitting >= 12 ? 12 : 6, m));
  }

  std::int64_t panel() const { return std::int64_t{width_} * vectors_; }

  /// Reads `b` from panels. It pauses before each part of the depth, to ask for a little memory. A
  /// burst of requests would stall it.
  void multiply(const Product& p, const Buffer& b, function_ref<void(Value pause)> pause) const {
    Emitter& emit = p.emit;
    const std::int64_t depth = b.panel_stride / b.panel;
    const std::int64_t part = std::min(depth, kTermsBetweenPauses);
    for_each_block(p, [&](Value row, int rows, Value column, Value number) {
      const auto lefts = p.a.rows(row, rows);
      const std::int64_t unroll = number && p.a.is_packed() ? std::min<std::int64_t>(depth, 2) : 1;
      const auto add_terms = [&](Value k, Values sums) {
        const Value first = b.address(emit, {k, column});
        const Values left = lefts(k);
        for (std::int64_t i = 0; i < unroll; ++i) {
          const auto later = [&](Value address) { return emit.offset(address, p.sum, i); };
          sums = with_term(p, sums, llvm::map_to_vector(left, later), [&](std::int64_t lane) {
            return emit.load(emit.offset(first, p.sum, i * panel() + lane), p.sum, width_);
          });
        }
        return sums;
      };
      const auto add_part = [&](Value first, const Values& sums) {
        const Value parts = emit.op<arith::DivUIOp>(first, emit.index(part));
        if (number) pause(emit.add(emit.mul(number, depth / part), parts));
        return emit.loop(first, emit.min(emit.add(first, part), p.terms), unroll, sums, add_terms);
      };
      return emit.loop(emit.index(0), p.terms, part, p.zeros(rows * vectors_, width_), add_part);
    });
  }
  /// About how many there will be, and at least 1.
  Value pauses(Emitter& emit, Value rows, Value columns, std::int64_t depth) const {
    const auto blocks = [&](Value count, std::int64_t size) {
      return emit.max(emit.op<arith::DivUIOp>(count, emit.index(size)), emit.index(1));
    };
    const Value down = blocks(rows, tall_);
    return emit.mul(emit.op<arith::MulIOp>(down, blocks(columns, panel())),
                    std::max<std::int64_t>(depth / kTermsBetweenPauses, 1));
  }

  void multiply(const Product& p, const StreamedFactor& b) const {
    Emitter& emit = p.emit;
    for_each_block(p, [&](Value row, int rows, Value column, Value) {
      const auto lefts = p.a.rows(row, rows);
      const auto add_term = [&](Value k, StreamedFactor::Reader read, const Values& sums) {
        for (int i = 0; i < (tall_ > kThinnest ? p.span() : 0); ++i) {
          b.prefetch(emit.add(k, i), emit.add(column, 2 * panel()), panel());
        }
        return with_term(p, sums, lefts(p.term_at(k)), [&](std::int64_t lane) {
          const Value upper = read(k, emit.add(column, lane), width_);
          if (!p.has_pairs) return upper;
          return emit.shuffle(upper, read(emit.add(k, 1), emit.add(column, lane), width_),
                              2 * width_, [&](int i) { return i / 2 + i % 2 * width_; });
        });
      };
      return b.loop(emit.mul(p.terms, p.span()), p.span(), emit.add(column, panel()),
                    p.zeros(rows * vectors_, width_), add_term);
    });
  }

 private:
  /// Gives the sums of a block. Tall blocks are numbered, and the others' `number` is null.
  using Block = function_ref<Values(Value row, int rows, Value column, Value number)>;

  // A panel of `b` stays in the first-level cache while all rows pass by it. They come in tall
  // blocks of three units, and then in up to two short ones of two, so that few rows are idle.
  void for_each_block(const Product& p, Block block) const {
    Emitter& emit = p.emit;
    const int unit = tall_ % 3 == 0 ? tall_ / 3 : 0;
    Value tall_end = emit.index(tall_);
    Value end = tall_end;
    if (unit > 0) {
      const Value units = emit.max(
          emit.op<arith::DivUIOp>(emit.add(p.rows, unit - 1), emit.index(unit)), emit.index(2));
      const Value short_blocks = emit.op<arith::RemUIOp>(emit.mul(units, 2), emit.index(3));
      end = emit.mul(units, unit);
      tall_end = emit.sub(end, emit.mul(short_blocks, std::int64_t{2} * unit));
    }
    const Value columns =
        emit.select(emit.compare(Emitter::Predicate::eq, p.rows, 0), p.rows, p.columns);
    const Value zero = emit.index(0);
    emit.loop(zero, columns, panel(), {zero}, [&](Value column, const Values& done) {
      const Values counted = emit.loop(zero, tall_end, tall_, done, [&](Value row, Values number) {
        p.finish(row, column, block(row, tall_, column, number[0]), vectors_);
        return Values{emit.add(number[0], 1)};
      });
      emit.loop(tall_end, end, std::int64_t{2} * unit, [&](Value row) {
        p.finish(row, column, block(row, 2 * unit, column, {}), vectors_);
      });
      return counted;
    });
  }

  Values with_term(const Product& p, Values sums, const Values& lefts,
                   function_ref<Value(std::int64_t lane)> read) const {
    const Values right = llvm::map_to_vector(llvm::seq<std::int64_t>(vectors_),
                                             [&](std::int64_t j) { return read(j * width_); });
    for (auto [i, address] : llvm::enumerate(lefts)) {
      const Value left = p.emit.widen(p.emit.load(address, p.sum, 1), width_);
      for (int j = 0; j < vectors_; ++j) {
        Value& sum = sums[i * vectors_ + j];
        sum = p.multiply_add(left, right[j], sum);
      }
    }
    return sums;
  }

  int width_;    ///< Lanes in a vector.
  int vectors_;  ///< In a row of a block.
  int tall_;     ///< The rows of most blocks.
};

/// Vectors run along the depth, so that a `b` that lies by columns need not be transposed. A block
/// has as many elements as one or more vectors have lanes, and each is a vector until the end.
class InnerProducts {
 public:
  InnerProducts(const Machine& machine, Type sum, std::int64_t m, std::int64_t n,
                std::int64_t depth)
      : width_(machine.lanes_of(bytes_of(sum))),
        rows_(static_cast<int>(std::min<std::int64_t>(m, most_sums(machine) >= 8 ? 4 : 2))),
        columns_(static_cast<int>(
            std::min<std::int64_t>({most_sums(machine) / rows_, kMostStreams, n}))),
        prefetches_(m > kThinnest),
        spreads_(!prefetches_ && depth >= 256) {}

  int width() const { return width_; }

  void multiply(const Product& p, const StreamedFactor& b) const {
    Emitter& emit = p.emit;
    const Value blocks =
        emit.op<arith::DivUIOp>(emit.add(p.columns, columns_ - 1), emit.index(columns_));
    emit.loop(emit.index(0), blocks, 1, [&](Value block) {
      const Values columns = llvm::map_to_vector(llvm::seq(columns_), [&](int j) {
        return spreads_ ? emit.add(block, emit.mul(blocks, j))
                        : emit.add(emit.mul(block, columns_), j);
      });
      emit.loop(emit.index(0), p.rows, rows_, [&](Value row) {
        const Values sums = sums_of(p, b, row, columns);
        Values totals;
        for (ArrayRef rest = sums; !rest.empty(); rest = rest.drop_front(width_)) {
          totals.push_back(sum_each(emit, Values(rest.take_front(width_))));
        }
        const int run = spreads_ ? 1 : std::min(columns_, width_);
        for (int j = 0; j < columns_; j += run) {
          const Values by_rows = llvm::map_to_vector(llvm::seq(rows_), [&](int i) {
            const int first = i * columns_ + j;
            const Value part = totals[first / width_];
            return emit.shuffle(part, part, run, [&](int lane) { return first % width_ + lane; });
          });
          p.finish(row, columns[j], by_rows, 1);
        }
      });
    });
  }

 private:
  /// Of `b`. More would crowd each other out of the first-level cache.
  static constexpr std::int64_t kMostStreams = 4;

  /// NEON's vectors are short, and one vector's worth of sums would leave most registers idle.
  int most_sums(const Machine& machine) const {
    return machine.is_x86() ? width_ : machine.registers / 2;
  }

  Values sums_of(const Product& p, const StreamedFactor& b, Value row,
                 const Values& columns) const {
    Emitter& emit = p.emit;
    const int step = width_ * p.span();
    const auto add_terms = [&](Value k, StreamedFactor::Reader read, Values sums) {
      const Values right =
          llvm::map_to_vector(columns, [&](Value column) { return read(k, column, step); });
      if (prefetches_) {  // Each block of rows asks for another of the columns to come.
        const Value turn = emit.op<arith::DivUIOp>(row, emit.index(rows_));
        const Value ahead = emit.add(emit.bit_and(turn, columns_ - 1), 2L * columns_);
        b.prefetch(k, emit.add(columns[0], ahead), 1);
      }
      for (int i = 0; i < rows_; ++i) {
        const Value address = p.a.packed().address(emit, {emit.add(row, i), p.term_at(k)});
        const Value left = emit.load(address, p.sum, width_);
        for (int j = 0; j < columns_; ++j) {
          Value& sum = sums[i * columns_ + j];
          sum = p.multiply_add(left, right[j], sum);
        }
      }
      return sums;
    };
    return b.loop(emit.mul(p.terms, p.span()), step, emit.add(columns.back(), 1),
                  p.zeros(std::max(rows_ * columns_, width_), width_), add_terms);
  }

  int width_;
  int rows_;
  int columns_;
  bool prefetches_;
  /// Whether a block's columns lie far apart. Each is then followed by the next block's, in one
  /// long stream, and the processor prefetches those best.
  bool spreads_;
};

}  // namespace

void emit_dot(Program& program, tt::DotOp op) {
  Emitter& emit = program.emit;
  const auto shape = tt::shape_of(op);
  const auto last = static_cast<int>(shape.size()) - 1;
  const std::int64_t m = shape[last - 1];
  const std::int64_t n = shape[last];
  const std::int64_t depth = tt::shape_of(op.getA()).back();
  const Type sum = emit.widened(op.getType().getElementType());
  const OuterProducts outer(program.machine, sum, m, n, depth);
  const InnerProducts inner(program.machine, sum, m, n, depth);

  // A term counts unless both its factors are zero, since 0 times an infinity is not.
  const Value terms = emit.max(nonzero_extent(program, op.getA(), last),
                               nonzero_extent(program, op.getB(), last - 1));
  const Values wanted = wanted_extents(program, op, op);

  int axis = last == 1 && m <= kThin ? StreamedFactor::axis_of(program, op.getB()) : -1;
  if (axis == 0 && depth < inner.width()) axis = -1;
  const bool fills_vectors =
      axis == 0 ? depth > inner.width() : n >= program.machine.lanes && depth >= 4;
  const Type half =
      fills_vectors ? half_of_pair(program.machine, getElementTypeOrSelf(op.getA()), sum) : Type();
  const Type packed = half ? half : sum;
  // The loops take several terms in a turn, and a whole panel.
  const Value in_turns = rounded_up(
      emit, terms, axis == 0 ? inner.width() * (half ? 2 : 1) : std::min<std::int64_t>(depth, 4));
  Values of_a = wanted;
  of_a[last] = terms;
  Values of_b = wanted;
  of_b[last - 1] = in_turns;
  of_b[last] = rounded_up(emit, wanted[last], outer.panel());

  const LeftFactor a(program, op.getA(), packed, of_a, in_turns, /*must_pack=*/axis == 0 || half);
  const Buffer result = program.memory_for(op);
  const Buffer c = program.buffers.lookup_or(op.getC(), result);
  const bool has_c = !is_zero(op.getC());
  if (has_c && !program.buffers.contains(op.getC())) emit_fill(program, op.getC(), c, wanted);
  const auto product = [&](Value matrix) {
    return Product{emit,
                   sum,
                   a.matrix(matrix, sum),
                   has_c ? std::optional(matrix_of(emit, c, matrix)) : std::nullopt,
                   matrix_of(emit, result, matrix),
                   wanted[last - 1],
                   wanted[last],
                   half ? emit.shift_right(in_turns, 1) : terms,
                   half != nullptr};
  };

  if (axis == 0) {
    inner.multiply(product({}), StreamedFactor(program, op.getB(), packed, 0));
  } else if (axis == 1) {
    outer.multiply(product({}), StreamedFactor(program, op.getB(), packed, 1));
  } else {
    Buffer b = program.allocate(tt::shape_of(op.getB()), packed);
    b.strides[last - 1] = b.panel = outer.panel();
    b.panel_stride = depth * b.panel;
    emit_fill(program, op.getB(), b, of_b);
    const Value pauses =
        outer.pauses(emit, wanted[last - 1], wanted[last], half ? depth / 2 : depth);
    const NextFactor next_a(program, op, op.getA(), of_a, pauses);
    const NextFactor next_b(program, op, op.getB(), of_b, pauses);
    emit.loop(tt::lanes_in(op) / (m * n), 1, [&](Value matrix) {
      Buffer panels = matrix_of(emit, b, matrix);
      if (half) panels = pair_rows(emit, panels, sum, in_turns, wanted[last]);
      outer.multiply(product(matrix), panels, [&](Value pause) {
        next_a.prefetch_share(pause);
        next_b.prefetch_share(pause);
      });
    });
  }
  program.buffers[op] = result;
}

}  // namespace gems::compiler
