#include "tests/unit/kernel/machines.h"

namespace gems::test {
namespace {

tl::Combiner combiner_for(Op op) {
  return [op](const tl::Values& a, const tl::Values& b) {
    return tl::Values{Tracer::binary(op, a[0], b[0])};
  };
}

}  // namespace

tl::Value Tracer::binary(Op op, const Tile& a, const Tile& b) {
  switch (op) {
    case Op::add: return a + b;
    case Op::mul: return a * b;
    case Op::max: return tl::maximum(a, b);
    case Op::min: return tl::minimum(a, b);
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::sub: return a - b;
    case Op::div: return a / b;
    case Op::rem: return a % b;
    case Op::lt: return a < b;
    case Op::le: return a <= b;
    case Op::gt: return a > b;
    case Op::ge: return a >= b;
    case Op::eq: break;
  }
  return a == b;
}

tl::Value Tracer::reduce(Op op, const Tile& x, int axis) {
  return tl::reduce({x}, axis, combiner_for(op))[0];
}

tl::Value Tracer::scan(Op op, const Tile& x, int axis, bool reverse) {
  return tl::scan({x}, axis, combiner_for(op), reverse)[0];
}

void Tracer::repeat(const Tile& turns, bool as_while, Tiles& carried, const Body& body) {
  tl::Carried variables(carried.begin(), carried.end());
  if (!as_while) {
    for (const Tile& counter : tl::range(0, turns, 1, variables)) body(counter, carried);
    return;
  }
  Tile counter = constant(0, DType::i32);
  variables.emplace_back(counter);
  tl::loop_while([&] { return counter < turns; }, variables,
                 [&] {
                   body(counter, carried);
                   counter += 1;
                 });
}

void Tracer::branch(const Tile& condition, Tiles& carried, const Body& then,
                    const Body& otherwise) {
  tl::branch(
      condition, tl::Carried(carried.begin(), carried.end()), [&] { then(condition, carried); },
      [&] { otherwise(condition, carried); });
}

}  // namespace gems::test
