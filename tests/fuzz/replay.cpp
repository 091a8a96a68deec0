// Keeps the fuzz targets working without libFuzzer, as a unit test: each must accept its samples,
// refuse something, and stand a few fixed mutations.

#include <cstdio>
#include <exception>

#include "runtime/core/escape.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/target.h"

namespace gems::fuzz {
namespace {

/// `input` is the one that it has come to.
void replay(const Target& target, std::string& input) {
  constexpr int kMutations = 60;
  const Inputs samples = target.samples();
  require(!samples.empty(), "it has samples");
  for (const std::string& sample : samples) require(target.run(input = sample), "it accepts them");

  const Mutator mutator(target.seeds());
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): every run is to be the same.
  int refused = 0;
  for (int i = 0; i < kMutations; ++i) {
    input = mutator.mutated(samples[i % samples.size()], random);
    if (i % 4 == 0) input.resize(random() % (input.size() + 1));
    refused += target.accepts(input) ? 0 : 1;
  }
  require(refused > 0, "it refuses some damaged samples");
}

}  // namespace
}  // namespace gems::fuzz

int main() {
  using namespace gems::fuzz;
  isolate();
  int status = targets().empty() ? 1 : 0;
  for (const Target* target : targets()) {
    std::string input;
    try {
      replay(*target, input);
    } catch (const std::exception& error) {
      std::printf("%s: %s\nThe input: %s\n", std::string(target->name).c_str(), error.what(),
                  gems::printable_lines(input).c_str());
      status = 1;
    }
  }
  return status;
}
