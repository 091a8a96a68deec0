#include "graph.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace tiny {
namespace {

std::int64_t broadcast(std::int64_t a, std::int64_t b) {
  if (a != b && a != 1 && b != 1) throw std::invalid_argument("The shapes do not broadcast.");
  return std::max(a, b);
}

using Matrices = std::vector<std::vector<double>>;

/// Element (i, j) of a node, given all the nodes before it.
double element(const Graph& graph, const Matrices& known, const Node& node, std::int64_t i,
               std::int64_t j) {
  const auto at = [&](int operand, std::int64_t row, std::int64_t column) {
    const Id id = node.operands[operand];
    return known[id][row % graph[id].rows * graph[id].columns + column % graph[id].columns];
  };
  const auto fold = [&](double total, const auto& step) {
    for (std::int64_t k = 0; k < graph[node.operands[0]].columns; ++k) total = step(total, k);
    return total;
  };
  switch (node.op) {
    case Op::input:
    case Op::constant: break;
    case Op::add: return at(0, i, j) + at(1, i, j);
    case Op::subtract: return at(0, i, j) - at(1, i, j);
    case Op::multiply: return at(0, i, j) * at(1, i, j);
    case Op::divide: return at(0, i, j) / at(1, i, j);
    case Op::exp: return std::exp(at(0, i, j));
    case Op::rsqrt: return 1 / std::sqrt(at(0, i, j));
    case Op::tanh: return std::tanh(at(0, i, j));
    case Op::row_sum: return fold(0, [&](double sum, auto k) { return sum + at(0, i, k); });
    case Op::row_max:
      return fold(-HUGE_VAL, [&](double most, auto k) { return std::max(most, at(0, i, k)); });
    case Op::matmul:
      return fold(0, [&](double sum, auto k) { return sum + at(0, i, k) * at(1, k, j); });
  }
  return node.constant;
}

}  // namespace

Id Graph::add(Node node) {
  nodes_.push_back(std::move(node));
  return result();
}

Id Graph::apply(Op op, Id x) {
  const Node& operand = nodes_.at(x);
  const bool reduces = op == Op::row_sum || op == Op::row_max;
  return add({op, operand.rows, reduces ? 1 : operand.columns, {x}});
}

Id Graph::apply(Op op, Id a, Id b) {
  const Node& left = nodes_.at(a);
  const Node& right = nodes_.at(b);
  if (op != Op::matmul) {
    return add(
        {op, broadcast(left.rows, right.rows), broadcast(left.columns, right.columns), {a, b}});
  }
  if (left.columns != right.rows) throw std::invalid_argument("The inner sizes differ.");
  return add({op, left.rows, right.columns, {a, b}});
}

std::vector<double> evaluate(const Graph& graph, const Buffers& inputs) {
  Matrices known(graph.result() + 1);
  for (Id id = 0; id <= graph.result(); ++id) {
    const Node& node = graph[id];
    for (std::int64_t n = 0; n < node.rows * node.columns; ++n) {
      known[id].push_back(node.op == Op::input
                              ? inputs.at(id).at(n)
                              : element(graph, known, node, n / node.columns, n % node.columns));
    }
  }
  return known.back();
}

}  // namespace tiny
