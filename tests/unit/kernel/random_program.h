// A tile program that follows from a seed. Its choices depend only on types and shapes, so every
// machine is given the same one. Each result is defined exactly: reals are never summed in an open
// order, no store hits an address twice, and the sign of a zero cannot be seen.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "tests/unit/kernel/harness.h"
#include "tests/unit/kernel/machines.h"

namespace gems::test {

/// A program has one memory for each of `kAllTypes`, in that order, of this many elements.
inline constexpr int kMemorySize = 8192;

template <class Machine>
class RandomProgram {
 public:
  RandomProgram(const Machine& machine, unsigned seed) : machine_(&machine), random_(seed) {
    // With few sizes and types, tiles often fit each other and accesses often overlap.
    sizes_ = {1L << below(5), 1L << below(6), 4L << below(4)};
    types_ = {i32, one_of(kAllTypes), one_of(kAllTypes)};
  }

  void run() {
    tiles_.push_back(load(pointers(any_shape(), false)));
    for (int steps = 4 + below(12); steps > 0; --steps) step();
    for (std::size_t back = 1; back <= std::min<std::size_t>(tiles_.size(), 3); ++back) {
      const Tile& tile = tiles_[tiles_.size() - back];
      const Tile start = machine_->constant(kMemorySize - back * kMostLanes, i32);
      const Tile to = machine_->advance(memory(tile.type()), add(row_major(tile.shape()), start));
      machine_->store(to, tile, machine_->constant(1, boolean));
    }
  }

 private:
  using Tile = Machine::Tile;
  using Tiles = Machine::Tiles;

  static constexpr int kMostLanes = 512;

  // Choices.

  int below(std::size_t count) { return static_cast<int>(random_() % count); }
  bool one_in(int count) { return below(count) == 0; }
  auto one_of(const auto& all) { return all[below(all.size())]; }
  DType any_type() { return one_of(types_); }

  static std::int64_t lanes_in(const Dims& shape) {
    return std::reduce(shape.begin(), shape.end(), 1L, std::multiplies<>());
  }

  Dims any_shape() {
    if (one_in(4)) return {32L << below(4)};
    Dims shape;
    for (int rank = one_of(std::array{0, 1, 1, 2, 2, 2, 2, 3}); rank > 0; --rank) {
      shape.push_back(std::min(one_of(sizes_), kMostLanes / lanes_in(shape)));
    }
    return shape;
  }

  Tile any_tile() { return one_in(2) ? tiles_.back() : one_of(tiles_); }

  // Building blocks.

  Tile add(const Tile& a, const Tile& b) { return machine_->binary(Op::add, a, b); }
  Tile memory(DType type) { return machine_->pointer(static_cast<std::size_t>(type)); }

  Tile number(int value, DType type) {
    return one_in(2) ? machine_->constant(value, type) : machine_->unknown(value, type);
  }
  Tile with(Op op, const Tile& x, int value) {
    return machine_->binary(op, x, number(value, x.type()));
  }

  Tile convert(Tile x, DType type) {
    if (is_floating(x.type()) && !is_floating(type)) x = with(Op::min, with(Op::max, x, -999), 999);
    return machine_->cast(x, type);
  }

  /// The position along one dimension.
  Tile position(const Dims& shape, std::size_t dim) {
    Dims line(shape.size(), 1);
    line[dim] = shape[dim];
    return machine_->reshape(machine_->arange(shape[dim]), line);
  }

  Tile row_major(const Dims& shape) {
    Tile offset = machine_->constant(0, i32);
    for (std::size_t dim = 0; dim < shape.size(); ++dim) {
      offset = add(with(Op::mul, offset, shape[dim]), position(shape, dim));
    }
    return offset;
  }

  /// An earlier tile that broadcasts to `shape`, if one is found, else a new one.
  Tile fitting(const Dims& shape, DType type) {
    for (int tries = 0; tries < 6; ++tries) {
      const Tile x = one_of(tiles_);
      const Dims& own = x.shape();
      const auto fits = [](std::int64_t a, std::int64_t b) { return a == b || a == 1; };
      if (own.size() <= shape.size() &&
          std::equal(own.begin(), own.end(), shape.end() - own.size(), fits)) {
        return convert(x, type);
      }
    }
    if (one_in(3)) return number(below(9), type);
    return convert(one_in(3) ? row_major(shape) : load(pointers(shape, false)), type);
  }

  Tile mask(const Dims& shape) {
    if (one_in(4)) return machine_->constant(1, boolean);
    if (shape.empty() || one_in(6)) return fitting(shape, boolean);
    if (one_in(4)) {
      const Tile first = mask(shape);
      return machine_->binary(one_in(4) ? Op::bit_or : Op::bit_and, first, mask(shape));
    }
    const int dim = below(shape.size());
    const Tile counter = with(Op::add, machine_->cast(position(shape, dim), index_type()), 3);
    const Tile limit = number(below(shape[dim] + 8), counter.type());
    const Op op = one_of(std::array{Op::lt, Op::lt, Op::le, Op::gt, Op::ge});
    return one_in(3) ? machine_->binary(op, limit, counter) : machine_->binary(op, counter, limit);
  }

  DType index_type() { return one_in(2) ? i32 : i64; }

  /// Dense or padded, in either order of dimensions, and forwards or backwards.
  Tile strided(const Dims& shape, bool distinct) {
    Tile offset = machine_->constant(0, i32);
    const bool transposed = one_in(3);
    int stride = one_of(std::array{1, 1, 1, 1, 1, 2, -1});
    for (std::size_t n = 0; n < shape.size(); ++n) {
      const std::size_t dim = transposed ? n : shape.size() - 1 - n;
      if (!distinct && one_in(8)) continue;
      const Tile at = position(shape, dim);
      offset = add(offset, stride == 1 ? at : with(Op::mul, at, stride));
      stride *= static_cast<int>(shape[dim] + (n == 0 && shape[dim] > 2 ? below(2) : 0));
    }
    return offset;
  }

  /// As Inductor indexes: a flat position, cut into rows of an awkward length.
  Tile in_runs(const Dims& shape) {
    const int length = one_of(std::array{3, 8, 16, 17, 33, 50, 100});
    const Tile flat = with(Op::add, machine_->cast(row_major(shape), index_type()), below(60) - 10);
    const Tile rows = with(Op::mul, with(Op::div, flat, length), length + below(3));
    return add(rows, with(Op::rem, flat, length));
  }

  Tile pointers(const Dims& shape, bool distinct) {
    const Tile start = machine_->advance(memory(any_type()), number(2048 + below(24), i32));
    const int kind = below(8);
    const Tile offset = kind == 0 && !distinct ? with(Op::bit_and, hashed(shape), 255)
                        : kind == 1            ? in_runs(shape)
                                               : strided(shape, distinct);
    return machine_->broadcast(machine_->advance(start, offset), shape);
  }

  Tile hashed(const Dims& shape) {
    return tiles_.empty() ? with(Op::mul, row_major(shape), 37) : fitting(shape, i32);
  }

  Tile load(const Tile& from) {
    if (tiles_.empty()) tiles_.push_back(number(below(9), i32));
    const Tile admitted = mask(from.shape());
    return machine_->load(from, admitted,
                          one_in(4) ? fitting(from.shape(), from.type()) : number(1, from.type()));
  }

  /// One of the first `count` operations of `Op`, as far as `type` has them.
  Op operation(DType type, int count) {
    const auto op = static_cast<Op>(below(count));
    const bool is_logic = op >= Op::bit_and && op <= Op::bit_xor;
    if (type == boolean) return is_logic ? op : Op::bit_xor;
    return is_floating(type) && (is_logic || op == Op::div || op == Op::rem) ? Op::add : op;
  }

  // Steps.

  Tile elementwise(const Tile& x) {
    if (is_floating(x.type()) && one_in(3)) return machine_->root(x);
    if (one_in(6)) return convert(x, any_type());
    Tile y = fitting(x.shape(), x.type());
    if (one_in(6)) return machine_->where(mask(x.shape()), x, y);
    const Op op = operation(x.type(), static_cast<int>(Op::eq) + 1);
    if (op == Op::div || op == Op::rem) y = with(Op::bit_or, y, 1);
    return machine_->binary(op, x, y);
  }

  Tile rearranged(const Tile& x) {
    Dims shape = x.shape();
    if (shape.size() > 1 && one_in(2)) return machine_->trans(x);
    const std::int64_t lanes = lanes_in(shape);
    const std::int64_t size = one_of(sizes_);
    if (shape.empty()) return machine_->broadcast(x, any_shape());
    if (shape.size() > 2 || lanes * size > kMostLanes || one_in(3)) {
      return machine_->reshape(x, size > lanes ? Dims{lanes} : Dims{size, lanes / size});
    }
    const int dim = below(shape.size() + 1);
    shape.push_back(1);
    std::rotate(shape.begin() + dim, shape.end() - 1, shape.end());
    const Tile thin = machine_->reshape(x, shape);
    shape[dim] = size;
    return machine_->broadcast(thin, shape);
  }

  Tile folded(const Tile& x) {
    if (x.shape().empty()) return x;
    const int axis = below(x.shape().size());
    Op op = operation(x.type(), static_cast<int>(Op::bit_xor) + 1);
    if (is_floating(x.type()) && op != Op::min) op = Op::max;
    return one_in(3) ? machine_->scan(op, x, axis, one_in(2)) : machine_->reduce(op, x, axis);
  }

  /// `sum` plus a product, whose factors are so small that it is exact.
  Tile plus_product(const Tile& sum) {
    const Dims& shape = sum.shape();
    const std::int64_t depth = std::min(one_of(sizes_), kMostLanes / std::max(shape[0], shape[1]));
    const auto factor = [&](const Dims& own) {
      const Tile bytes = machine_->broadcast(fitting(own, i8), own);
      return is_floating(sum.type()) ? machine_->cast(bytes, f32) : bytes;
    };
    const Tile a = factor({shape[0], depth});
    return machine_->dot(a, factor({depth, shape[1]}), sum);
  }

  Tile product(const Tile& x) {
    if (x.shape().size() != 2) return x;
    const Tile small = convert(x, i16);
    return plus_product(machine_->cast(small, one_of(std::array{i32, i64, f32, f64})));
  }

  void write(const Tile& x) {
    const Tile to = pointers(x.shape(), true);
    const Tile value = convert(x, to.type());
    const Tile admitted = mask(x.shape());
    if (to.type() != boolean && one_in(6)) {
      tiles_.push_back(machine_->atomic_add(to, value, admitted));
    } else {
      machine_->store(to, value, admitted);
    }
  }

  /// Some steps in a scope of their own, which end by assigning what is carried. The first of that
  /// is a tile of pointers.
  Machine::Body block() {
    return [this, seed = random_()](const Tile& counter, Tiles& carried) {
      RandomProgram inner = *this;
      inner.random_.seed(seed);
      ++inner.depth_;
      inner.run_block(counter, carried);
    };
  }

  void run_block(const Tile& counter, Tiles& carried) {
    tiles_.push_back(counter);
    tiles_.push_back(load(carried[0]));
    tiles_.insert(tiles_.end(), carried.begin() + 1, carried.end());
    for (int steps = below(4); steps > 0; --steps) step();
    const Tile amount =
        one_in(5) ? with(Op::bit_and, hashed(carried[0].shape()), 7) : number(below(40) - 8, i32);
    carried[0] = machine_->advance(carried[0], amount);
    for (std::size_t i = 1; i < carried.size(); ++i) carried[i] = successor(carried[i]);
  }

  Tile successor(const Tile& x) {
    if (x.type() == i32 && x.shape().size() == 2 && one_in(2)) return plus_product(x);
    const Tile y = machine_->broadcast(fitting(x.shape(), x.type()), x.shape());
    return one_in(3) ? y : machine_->binary(operation(x.type(), 2), x, y);
  }

  void control_flow() {
    Tiles carried{pointers(any_shape(), false)};
    for (int count = 1 + below(3); count > 0; --count) carried.push_back(any_tile());
    const auto body = block();
    if (one_in(3)) {
      const auto otherwise = block();
      machine_->branch(machine_->unknown(below(2), boolean), carried, body, otherwise);
    } else {
      const Tile turns = number(below(4), i32);
      machine_->repeat(turns, one_in(3), carried, body);
    }
    tiles_.push_back(load(carried[0]));
    tiles_.insert(tiles_.end(), carried.begin() + 1, carried.end());
  }

  void step() {
    const Tile x = any_tile();
    const int kind = below(depth_ < 2 ? 16 : 15);
    if (kind < 4) {
      tiles_.push_back(elementwise(x));
    } else if (kind < 7) {
      tiles_.push_back(load(pointers(one_in(2) ? x.shape() : any_shape(), false)));
    } else if (kind < 9) {
      tiles_.push_back(rearranged(x));
    } else if (kind < 11) {
      tiles_.push_back(folded(x));
    } else if (kind < 12) {
      tiles_.push_back(product(x));
    } else if (kind < 15) {
      write(x);
    } else {
      control_flow();
    }
  }

  const Machine* machine_;
  std::mt19937 random_;
  std::array<std::int64_t, 3> sizes_{};
  std::array<DType, 3> types_{};
  Tiles tiles_;
  int depth_ = 0;
};

}  // namespace gems::test
