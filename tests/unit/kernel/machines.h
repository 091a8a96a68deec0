// Two ways to run a tile program, with one interface: `Tracer` records it in the kernel language,
// and `Evaluator` does it at once, an element at a time.
#pragma once

#include <functional>
#include <vector>

#include "gems/tl.h"

namespace gems::test {

/// Both operands have one type.
enum class Op { add, mul, max, min, bit_and, bit_or, bit_xor, sub, div, rem, lt, le, gt, ge, eq };

class Tracer {
 public:
  using Tile = tl::Value;
  using Tiles = std::vector<Tile>;
  using Body = std::function<void(const Tile& counter, Tiles& carried)>;

  /// `zero` is a run-time 0, with which numbers are hidden from the compiler.
  Tracer(Tiles memories, Tile zero) : memories_(std::move(memories)), zero_(std::move(zero)) {}

  static Tile constant(int value, DType type) { return tl::full({}, value, type); }
  Tile unknown(int value, DType type) const { return (zero_ + value).to(type); }
  static Tile arange(std::int64_t size) { return tl::arange(size); }

  static Tile cast(const Tile& x, DType type) { return x.to(type); }
  static Tile root(const Tile& x) { return tl::sqrt(tl::abs(x)); }
  static Tile binary(Op op, const Tile& a, const Tile& b);
  static Tile where(const Tile& mask, const Tile& a, const Tile& b) {
    return tl::where(mask, a, b);
  }

  static Tile broadcast(const Tile& x, const Dims& shape) { return tl::broadcast_to(x, shape); }
  static Tile reshape(const Tile& x, const Dims& shape) { return tl::reshape(x, shape); }
  static Tile trans(const Tile& x) { return tl::trans(x); }

  static Tile reduce(Op op, const Tile& x, int axis);
  static Tile scan(Op op, const Tile& x, int axis, bool reverse);
  static Tile dot(const Tile& a, const Tile& b, const Tile& sum) { return tl::dot(a, b, sum); }

  Tile pointer(std::size_t memory) const { return memories_[memory]; }
  static Tile advance(const Tile& pointer, const Tile& offset) { return pointer + offset; }
  static Tile load(const Tile& pointer, const Tile& mask, const Tile& other) {
    return tl::load(pointer, mask, other);
  }
  static void store(const Tile& pointer, const Tile& value, const Tile& mask) {
    tl::store(pointer, value, mask);
  }
  static Tile atomic_add(const Tile& pointer, const Tile& value, const Tile& mask) {
    return tl::where(mask, tl::atomic_add(pointer, value, mask), tl::full({}, 0, value.type()));
  }

  static void repeat(const Tile& turns, bool as_while, Tiles& carried, const Body& body);
  /// Each arm is given the condition as its counter.
  static void branch(const Tile& condition, Tiles& carried, const Body& then,
                     const Body& otherwise);

 private:
  Tiles memories_;
  Tile zero_;
};

class Evaluator {
 public:
  /// A tile of pointers holds offsets into `memory`.
  struct Tile {
    Tensor elements;
    const Tensor* memory = nullptr;

    DType type() const { return memory ? memory->dtype() : elements.dtype(); }
    const Dims& shape() const { return elements.shape(); }
    /// With broadcasting.
    Scalar operator[](const Dims& index) const;
  };
  using Tiles = std::vector<Tile>;
  using Body = std::function<void(const Tile& counter, Tiles& carried)>;

  explicit Evaluator(std::vector<Tensor> memories) : memories_(std::move(memories)) {}

  static Tile constant(int value, DType type);
  static Tile unknown(int value, DType type) { return constant(value, type); }
  static Tile arange(std::int64_t size);

  static Tile cast(const Tile& x, DType type);
  static Tile root(const Tile& x);
  static Tile binary(Op op, const Tile& a, const Tile& b);
  static Tile where(const Tile& mask, const Tile& a, const Tile& b);

  static Tile broadcast(const Tile& x, const Dims& shape);
  static Tile reshape(const Tile& x, const Dims& shape) { return {x.elements.view(shape)}; }
  static Tile trans(const Tile& x) { return {x.elements.transpose(-2, -1).contiguous()}; }

  static Tile reduce(Op op, const Tile& x, int axis);
  static Tile scan(Op op, const Tile& x, int axis, bool reverse);
  static Tile dot(const Tile& a, const Tile& b, const Tile& sum);

  Tile pointer(std::size_t memory) const {
    return {constant(0, DType::i64).elements, &memories_[memory]};
  }
  static Tile advance(const Tile& pointer, const Tile& offset);
  static Tile load(const Tile& pointer, const Tile& mask, const Tile& other);
  static void store(const Tile& pointer, const Tile& value, const Tile& mask);
  static Tile atomic_add(const Tile& pointer, const Tile& value, const Tile& mask);

  static void repeat(const Tile& turns, bool as_while, Tiles& carried, const Body& body);
  static void branch(const Tile& condition, Tiles& carried, const Body& then,
                     const Body& otherwise);

 private:
  std::vector<Tensor> memories_;
};

}  // namespace gems::test
