// Triton IR, through the whole compiler. A first line such as "// cuda:sm_90 check-bounds" says
// how.

#include <algorithm>
#include <array>
#include <map>

#include "gems/call.h"
#include "gems/error.h"
#include "runtime/compiler/pipeline.h"
#include "runtime/core/text.h"
#include "runtime/kernel/digest.h"
#include "tests/fuzz/target.h"

namespace gems::fuzz {
namespace {

constexpr auto kTargets = std::to_array<std::string_view>(
    {"cpu:x86-64-v3", "cuda:sm_90", "cpu:x86-64-v4-dot", "hip:gfx942", "opencl:simd16"});

compiler::Pipeline& pipeline_for(std::string_view first_line) {
  static std::map<std::string_view, compiler::Pipeline> pipelines;
  // MLIR never frees a type or a location.
  if (static int uses = 0; ++uses % 2000 == 0) pipelines.clear();
  std::string_view chosen = kTargets.front();
  for (const std::string_view target : kTargets) {
    if (first_line.find(target) != std::string_view::npos) chosen = target;
  }
  return pipelines.try_emplace(chosen, chosen).first->second;
}

bool run_ttir(std::string_view input) {
  const std::string text(input);  // MLIR reads the zero at its end.
  const std::string_view first_line = input.substr(0, input.find('\n'));
  const bool check_bounds = first_line.find(kCheckBounds) != std::string_view::npos;
  require(without_locations(input).size() <= input.size(), "a cache key adds nothing to the text");
  const KernelBinary binary = pipeline_for(first_line).compile({text, check_bounds}, "");
  require(KernelBinary::decode(binary.encode()).has_value(), "libgems can read the reply");
  return true;
}

/// They take turns at the targets.
Inputs with_first_lines(Inputs kernels) {
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const std::string target(kTargets[i % kTargets.size()]);
    kernels[i].insert(0, "// " + target + (i % 3 == 2 ? " check-bounds\n" : "\n"));
  }
  return kernels;
}

/// The cases of the passes' tests, without their comments.
Inputs lit_cases() {
  Inputs cases;
  for (const std::string& file : files_like("tests/lit/*/*.mlir")) {
    cases.emplace_back();
    for (const std::string& line : split(file, '\n')) {
      if (line.starts_with("//--- ")) cases.emplace_back();
      if (!line.empty() && !line.starts_with("//")) cases.back() += line + '\n';
    }
  }
  std::erase(cases, "");
  return cases;
}

/// The kernels of the operators that need no more than three matrices.
Inputs operators_kernels() {
  const Tensor x = Tensor::placeholder({32, 32}, DType::f16);
  Inputs kernels;
  for (const OperatorInfo& op : operators()) {
    for (std::vector<NamedArgument> arguments{x}; arguments.size() <= 3;
         arguments.emplace_back(x)) {
      try {
        std::ranges::move(trace(op.name, arguments, "cpu"), std::back_inserter(kernels));
        break;
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it takes other arguments.
      }
    }
  }
  std::ranges::transform(kernels, kernels.begin(), without_locations);
  return kernels;
}

Inputs samples() { return with_first_lines(files_like("tests/ttir/*.ttir")); }

Inputs other_seeds() {
  Inputs seeds = lit_cases();
  std::ranges::move(operators_kernels(), std::back_inserter(seeds));
  return with_first_lines(std::move(seeds));
}

const Target ttir_target("ttir", run_ttir, samples, other_seeds);

}  // namespace
}  // namespace gems::fuzz
