#include "executable.h"

#include <gems/gems.h>

#include <bit>
#include <set>
#include <stdexcept>
#include <utility>

namespace tiny {
namespace {

namespace tl = gems::tl;

/// The nodes that get a buffer. All others live only inside the kernels that use them.
std::set<Id> nodes_in_memory(const Graph& graph) {
  std::set<Id> stored{graph.result()};
  for (Id id = 0; id <= graph.result(); ++id) {
    const Node& node = graph[id];
    if (node.op == Op::input || node.op == Op::matmul) stored.insert(id);
    if (node.op == Op::matmul) stored.insert(node.operands.begin(), node.operands.end());
  }
  return stored;
}

/// Writes one kernel, in which each program computes a row. A row is a tile whose size is the next
/// power of two, and Gems broadcasts one of size 1.
class Fuser {
 public:
  Fuser(const Graph& graph, const std::set<Id>& stored, tl::Signature& takes)
      : graph_(graph), stored_(stored), takes_(takes) {}

  /// Gives the nodes whose buffers the kernel takes, before that of `result`.
  std::vector<Id> fuse(Id result) {
    const tl::Value row = compute(graph_[result]);
    tl::store(new_parameter(graph_[result]), row, inside(graph_[result]));
    return loaded_;
  }

 private:
  static tl::Value columns(const Node& node) {
    return tl::arange(std::bit_ceil(static_cast<std::uint64_t>(node.columns)));
  }
  static tl::Value inside(const Node& node) { return columns(node) < node.columns; }

  /// Takes a buffer of the node's shape, and points to this program's row of it.
  tl::Value new_parameter(const Node& node) {
    const std::int64_t stride = node.rows == 1 ? 0 : node.columns;
    return takes_.pointer(tl::f32) + tl::program_id(0).to(tl::i64) * stride + columns(node);
  }

  /// Loads or computes a node's row, once.
  tl::Value row_of(Id id) {
    if (const auto known = rows_.find(id); known != rows_.end()) return known->second;
    const Node& node = graph_[id];
    if (!stored_.contains(id)) return rows_.emplace(id, compute(node)).first->second;
    loaded_.push_back(id);
    return rows_.emplace(id, tl::load(new_parameter(node), inside(node))).first->second;
  }

  tl::Value compute(const Node& node) {
    tl::Values x;
    for (const Id operand : node.operands) x.push_back(row_of(operand));
    // The lanes past the end of a row must not count in a reduction.
    const auto padded = [&](double neutral) {
      return tl::where(inside(graph_[node.operands[0]]), x[0], neutral);
    };
    switch (node.op) {
      case Op::constant: return tl::full({1}, node.constant, tl::f32);
      case Op::add: return x[0] + x[1];
      case Op::subtract: return x[0] - x[1];
      case Op::multiply: return x[0] * x[1];
      case Op::divide: return x[0] / x[1];
      case Op::exp: return tl::exp(x[0]);
      case Op::rsqrt: return tl::rsqrt(x[0]);
      case Op::tanh: return tl::tanh(x[0]);
      case Op::row_sum: return tl::sum(padded(0));
      case Op::row_max: return tl::max(padded(-tl::inf));
      case Op::input:
      case Op::matmul: break;
    }
    throw std::logic_error("Inputs and products are always in memory.");
  }

  const Graph& graph_;
  const std::set<Id>& stored_;
  tl::Signature& takes_;
  std::map<Id, tl::Value> rows_;
  std::vector<Id> loaded_;
};

}  // namespace

Executable::Executable(Graph graph) : graph_(std::move(graph)) {
  const gems::Device cpu;
  const std::set<Id> stored = nodes_in_memory(graph_);
  for (const Id id : stored) {
    if (graph_[id].op == Op::input) continue;
    Step step{id, graph_[id].operands, std::nullopt};
    if (graph_[id].op != Op::matmul) {
      const auto body = [&](tl::Signature& takes) {
        step.operands = Fuser(graph_, stored, takes).fuse(id);
      };
      step.kernel.emplace(tl::trace("fused", body, cpu), cpu);
    }
    steps_.push_back(std::move(step));
  }
}

Buffer Executable::run(Buffers buffers) const {
  // Gems only looks at our memory. It neither copies nor owns it.
  const auto view = [&](Id id) {
    const Node& node = graph_[id];
    Buffer& buffer = buffers[id];
    if (std::ssize(buffer) != node.rows * node.columns) {
      throw std::invalid_argument("Input " + std::to_string(id) + " has the wrong size.");
    }
    return gems::Tensor::wrap(buffer.data(), gems::DType::f32, {node.rows, node.columns});
  };
  for (const Step& step : steps_) {
    const Node& node = graph_[step.result];
    buffers[step.result].resize(node.rows * node.columns);
    std::vector<gems::Tensor> tensors;
    tensors.reserve(step.operands.size() + 1);
    for (const Id operand : step.operands) tensors.push_back(view(operand));
    tensors.push_back(view(step.result));
    if (const auto& kernel = step.kernel) {
      kernel->launch({node.rows}, {tensors.begin(), tensors.end()});
    } else {
      gems::call("matmul", tensors[0], tensors[1], gems::arg("out", tensors[2]));
    }
  }
  return std::move(buffers.at(graph_.result()));
}

std::string Executable::describe() const {
  std::string text;
  for (const Step& step : steps_) {
    const Node& node = graph_[step.result];
    text += "%" + std::to_string(step.result) + (step.kernel ? " = fused" : " = matmul");
    for (const Id operand : step.operands) text += " %" + std::to_string(operand);
    text += " : " + gems::to_string(gems::Dims{node.rows, node.columns}) + "\n";
  }
  return text;
}

}  // namespace tiny
