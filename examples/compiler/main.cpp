// Compiles a small classifier, runs it, and checks the result against the graph's plain meaning.

#include <gems/host.h>
#include <gems/options.h>
#include <gems/stats.h>

#include <cmath>
#include <iostream>
#include <random>

#include "executable.h"
#include "thread_pool.h"

namespace tiny {
namespace {

constexpr int kThreads = 4;
constexpr int kBatch = 1000;
constexpr int kFeatures = 48;
constexpr int kHidden = 200;
constexpr int kClasses = 100;

Id rms_norm(Graph& g, Id x, Id gain) {
  const Id squares = g.apply(Op::row_sum, g.apply(Op::multiply, x, x));
  const Id mean = g.apply(Op::divide, squares, g.constant(static_cast<float>(g[x].columns)));
  const Id scale = g.apply(Op::rsqrt, g.apply(Op::add, mean, g.constant(1e-5F)));
  return g.apply(Op::multiply, g.apply(Op::multiply, x, scale), gain);
}

Id softmax(Graph& g, Id x) {
  const Id powers = g.apply(Op::exp, g.apply(Op::subtract, x, g.apply(Op::row_max, x)));
  return g.apply(Op::divide, powers, g.apply(Op::row_sum, powers));
}

/// softmax(rms_norm(tanh(x @ w1 + bias), gain) @ w2 * sharpness)
Graph classifier() {
  Graph g;
  const Id x = g.input(kBatch, kFeatures);
  const Id w1 = g.input(kFeatures, kHidden);
  const Id bias = g.input(1, kHidden);
  const Id gain = g.input(1, kHidden);
  const Id w2 = g.input(kHidden, kClasses);
  const Id sharpness = g.input(kBatch, 1);
  const Id hidden = g.apply(Op::tanh, g.apply(Op::add, g.apply(Op::matmul, x, w1), bias));
  const Id logits = g.apply(Op::matmul, rms_norm(g, hidden, gain), w2);
  softmax(g, g.apply(Op::multiply, logits, sharpness));
  return g;
}

Buffers random_inputs(const Graph& graph) {
  std::mt19937 generator(graph.result());
  std::uniform_real_distribution<float> uniform(-1, 1);
  Buffers inputs;
  for (Id id = 0; id <= graph.result(); ++id) {
    if (graph[id].op != Op::input) continue;
    inputs[id].resize(graph[id].rows * graph[id].columns);
    for (float& element : inputs[id]) element = uniform(generator);
  }
  return inputs;
}

/// Whether all agree.
bool compile_and_run() {
  ThreadPool pool(kThreads);
  gems::configure({.threads = kThreads});
  gems::set_parallel_loop([&](int count, const auto& task) { pool.parallel_for(count, task); });

  const Graph graph = classifier();
  const Executable executable(graph);
  const Buffers inputs = random_inputs(graph);
  const Buffer result = executable.run(inputs);
  gems::set_parallel_loop(nullptr);

  const std::vector<double> wanted = evaluate(graph, inputs);
  std::size_t agree = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (std::abs(result[i] - wanted[i]) <= 1e-4 * std::abs(wanted[i])) ++agree;
  }

  const gems::Stats stats = gems::stats();
  std::cout << executable.describe() << '\n'
            << "kernels  " << stats.kernels_compiled << " compiled, " << stats.disk_cache_hits
            << " from the cache\n"
            << "threads  " << pool.loops() << " loops ran on our pool\n"
            << "result   " << agree << " of " << wanted.size() << " agree with the graph\n";
  return agree == wanted.size();
}

}  // namespace
}  // namespace tiny

int main() {
  try {
    return tiny::compile_and_run() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
