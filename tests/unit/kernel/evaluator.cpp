#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "runtime/core/elements.h"
#include "tests/unit/kernel/machines.h"

namespace gems::test {
namespace {

using Tile = Evaluator::Tile;

Tile tabulate(const Dims& shape, DType type, const std::function<Scalar(const Dims&)>& element) {
  const Tensor tile = Tensor::empty(shape, type, Device());
  std::int64_t next = 0;
  for_each_index(shape, [&](const Dims& index) {
    write_element(element_address(tile, next++), type, element(index));
  });
  return {tile};
}

Dims joined(Dims a, Dims b) {
  if (a.size() < b.size()) std::swap(a, b);
  std::int64_t* tail = a.end() - b.size();
  for (std::size_t dim = 0; dim < b.size(); ++dim) tail[dim] = std::max(tail[dim], b[dim]);
  return a;
}

template <class T>
bool compare(Op op, T a, T b) {
  switch (op) {
    case Op::lt: return a < b;
    case Op::le: return a <= b;
    case Op::gt: return a > b;
    case Op::ge: return a >= b;
    default: return a == b;
  }
}

Scalar apply_to_reals(Op op, double a, double b) {
  switch (op) {
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::max: return std::fmax(a, b);
    case Op::min: return std::fmin(a, b);
    default: return compare(op, a, b);
  }
}

Scalar apply_to_integers(Op op, std::int64_t a, std::int64_t b) {
  const auto wrapping = static_cast<std::uint64_t>(a);
  switch (op) {
    case Op::add: return wrapping + b;
    case Op::sub: return wrapping - b;
    case Op::mul: return wrapping * b;
    case Op::max: return std::max(a, b);
    case Op::min: return std::min(a, b);
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::div: return b == -1 ? Scalar(-wrapping) : Scalar(a / b);
    case Op::rem: return b == -1 ? 0 : a % b;
    default: return compare(op, a, b);
  }
}

Scalar apply(Op op, Scalar a, Scalar b) {
  return a.dtype() == DType::f64 ? apply_to_reals(op, a.to_double(), b.to_double())
                                 : apply_to_integers(op, a.to_int(), b.to_int());
}

Dims target_of(const Tile& pointer, const Dims& index) {
  const std::int64_t offset = pointer[index].to_int();
  if (offset < 0 || offset >= pointer.memory->numel()) {
    throw std::out_of_range("The program leaves its memory.");
  }
  return {offset};
}

}  // namespace

Scalar Tile::operator[](const Dims& index) const {
  return read_element(element_address(elements, offset_of(elements, index)), elements.dtype());
}

Tile Evaluator::constant(int value, DType type) {
  return tabulate({}, type, [&](const Dims&) { return value; });
}

Tile Evaluator::arange(std::int64_t size) {
  return tabulate({size}, DType::i32, [](const Dims& i) { return i[0]; });
}

Tile Evaluator::cast(const Tile& x, DType type) {
  return tabulate(x.shape(), type, [&](const Dims& i) { return x[i]; });
}

Tile Evaluator::root(const Tile& x) {
  return tabulate(x.shape(), x.type(),
                  [&](const Dims& i) { return std::sqrt(std::fabs(x[i].to_double())); });
}

Tile Evaluator::binary(Op op, const Tile& a, const Tile& b) {
  return tabulate(joined(a.shape(), b.shape()), op >= Op::lt ? DType::boolean : a.type(),
                  [&](const Dims& i) { return apply(op, a[i], b[i]); });
}

Tile Evaluator::where(const Tile& mask, const Tile& a, const Tile& b) {
  return tabulate(joined(mask.shape(), joined(a.shape(), b.shape())), a.type(),
                  [&](const Dims& i) { return mask[i].to_bool() ? a[i] : b[i]; });
}

Tile Evaluator::broadcast(const Tile& x, const Dims& shape) {
  return {tabulate(shape, x.elements.dtype(), [&](const Dims& i) { return x[i]; }).elements,
          x.memory};
}

Tile Evaluator::reduce(Op op, const Tile& x, int axis) {
  Dims shape = x.shape();
  std::shift_left(shape.begin() + axis, shape.end(), 1);
  shape.pop_back();
  return {scan(op, x, axis, /*reverse=*/true).elements.slice(axis, 0, 1).contiguous().view(shape)};
}

Tile Evaluator::scan(Op op, const Tile& x, int axis, bool reverse) {
  Tile result = cast(x, x.type());
  for_each_index(x.shape(), [&](Dims here) {
    if (here[axis] == 0) return;
    if (reverse) here[axis] = x.shape()[axis] - 1 - here[axis];
    Dims before = here;
    before[axis] += reverse ? 1 : -1;
    result.elements.set(here, apply(op, result[before], x[here]));
  });
  return result;
}

Tile Evaluator::dot(const Tile& a, const Tile& b, const Tile& sum) {
  return tabulate({a.shape()[0], b.shape()[1]}, sum.type(), [&](const Dims& i) {
    std::int64_t total = 0;
    for (std::int64_t k = 0; k < a.shape()[1]; ++k) {
      total += a[{i[0], k}].to_int() * b[{k, i[1]}].to_int();
    }
    return apply(Op::add, sum[i], total);
  });
}

Tile Evaluator::advance(const Tile& pointer, const Tile& offset) {
  return {binary(Op::add, {pointer.elements}, offset).elements, pointer.memory};
}

Tile Evaluator::load(const Tile& pointer, const Tile& mask, const Tile& other) {
  return tabulate(pointer.shape(), pointer.type(), [&](const Dims& i) {
    return mask[i].to_bool() ? pointer.memory->at(target_of(pointer, i)) : other[i];
  });
}

void Evaluator::store(const Tile& pointer, const Tile& value, const Tile& mask) {
  for_each_index(pointer.shape(), [&](const Dims& i) {
    if (mask[i].to_bool()) pointer.memory->set(target_of(pointer, i), value[i]);
  });
}

Tile Evaluator::atomic_add(const Tile& pointer, const Tile& value, const Tile& mask) {
  Tile old = load(pointer, mask, constant(0, pointer.type()));
  store(pointer, binary(Op::add, old, value), mask);
  return old;
}

void Evaluator::repeat(const Tile& turns, bool /*as_while*/, Tiles& carried, const Body& body) {
  for (int turn = 0; turn < turns[{}].to_int(); ++turn) body(constant(turn, DType::i32), carried);
}

void Evaluator::branch(const Tile& condition, Tiles& carried, const Body& then,
                       const Body& otherwise) {
  (condition[{}].to_bool() ? then : otherwise)(condition, carried);
}

}  // namespace gems::test
