// The compiler's input: a graph of expressions over f32 matrices. It knows nothing of Gems.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace tiny {

enum class Op {
  input,
  constant,
  // Element by element. A size of 1 broadcasts.
  add,
  subtract,
  multiply,
  divide,
  exp,
  rsqrt,
  tanh,
  // Each row becomes one element.
  row_sum,
  row_max,
  matmul,
};

/// A node's place in its graph.
using Id = std::size_t;

struct Node {
  Op op;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::vector<Id> operands = {};
  float constant = 0;
};

/// Row-major elements.
using Buffer = std::vector<float>;
using Buffers = std::map<Id, Buffer>;

/// Each node comes after its operands, and the last is the result.
class Graph {
 public:
  Id input(std::int64_t rows, std::int64_t columns) { return add({Op::input, rows, columns}); }
  Id constant(float value) { return add({.op = Op::constant, .constant = value}); }
  Id apply(Op op, Id x);
  /// Throws `std::invalid_argument` if the shapes do not fit.
  Id apply(Op op, Id a, Id b);

  const Node& operator[](Id id) const { return nodes_.at(id); }
  Id result() const { return nodes_.size() - 1; }

 private:
  Id add(Node node);

  std::vector<Node> nodes_;
};

/// What the graph means: its result, one node and one element at a time, in double precision.
std::vector<double> evaluate(const Graph& graph, const Buffers& inputs);

}  // namespace tiny
