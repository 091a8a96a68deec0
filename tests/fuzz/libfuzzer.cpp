// What libFuzzer calls. FUZZ_TARGET names the target, and its seeds are written to FUZZ_CORPUS.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "runtime/core/file.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/target.h"

namespace {

using namespace gems::fuzz;

const Target* target = nullptr;
Inputs seeds;
std::optional<Mutator> mutator;

std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are libFuzzer's.
extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  isolate();
  const char* name = std::getenv("FUZZ_TARGET");
  const auto found = std::ranges::find(targets(), name ? name : "", &Target::name);
  require(found != targets().end(), "FUZZ_TARGET names a target of this program");
  target = *found;
  seeds = target->seeds();
  mutator.emplace(seeds);
  if (const char* corpus = std::getenv("FUZZ_CORPUS")) {
    for (std::size_t i = 0; i < seeds.size(); ++i) {
      gems::replace_file(std::filesystem::path(corpus) / ("seed-" + std::to_string(i)), {seeds[i]});
    }
  }
  return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // Most of what is refused stays out of the corpus, or few of its mutations would get far.
  const std::string_view input = as_text(data, size);
  return target->accepts(input) || size % 8 == 0 || std::ranges::count(seeds, input) > 0 ? 0 : -1;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 5 < 2) return LLVMFuzzerMutate(data, size, room);
  return mutator->mutated(as_text(data, size), random).copy(reinterpret_cast<char*>(data), room);
}
}
// NOLINTEND(readability-identifier-naming)
