// The compiler: it cuts a graph at its matrix products, and fuses all between them into kernels.
#pragma once

#include <gems/ttir.h>

#include <optional>
#include <string>
#include <vector>

#include "graph.h"

namespace tiny {

class Executable {
 public:
  /// Compiles all the kernels, or finds them in Gems' caches.
  explicit Executable(Graph graph);

  /// Takes a buffer for each input, and gives the result.
  Buffer run(Buffers buffers) const;

  /// A line for each step.
  std::string describe() const;

 private:
  /// Computes one node into a buffer.
  struct Step {
    Id result;
    std::vector<Id> operands;
    std::optional<gems::CompiledKernel> kernel;  ///< Without one, it is a matrix product.
  };

  Graph graph_;
  std::vector<Step> steps_;
};

}  // namespace tiny
