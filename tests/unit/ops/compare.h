#pragma once

#include <gems/gems.h>

#include <span>

#include "tests/support/archs.h"
#include "tests/support/tensors.h"

namespace gems::test {

using enum DType;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::IsNan;
using testing::Pointwise;

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// Runs each test on each instruction set, with no fallback. `TEST_EXHAUSTIVE` asks for the whole
/// cross products.
class OperatorTest : public OnEachArch {
 protected:
  /// Calls `visit` with each pair; or with just enough pairs for each value to be in one.
  template <class A, class B, class Visit>
  void for_pairs(const A& as, const B& bs, Visit visit) const {
    const std::size_t longer = std::max(as.size(), bs.size());
    for (std::size_t i = 0; i < (is_exhaustive() ? as.size() * bs.size() : longer); ++i) {
      // Each arch starts elsewhere, so together they cover more.
      const std::size_t other = is_exhaustive() ? i / as.size() : i + GetParam().back();
      visit(as[i % as.size()], bs[other % bs.size()]);
    }
  }

 private:
  static bool is_exhaustive() { return std::getenv("TEST_EXHAUSTIVE") != nullptr; }

  ScopedEnv strict_{"GEMS_FALLBACK", "error"};
};

/// Whether a call gives what the operator's reference does, and writes nothing else. A real may be
/// off by one rounding to its type, and by 8 units of the working precision in `max(|x|, scale)`.
testing::AssertionResult matches_reference(std::string_view op,
                                           std::vector<NamedArgument> arguments, double scale = 0,
                                           Layout out_layout = Layout::contiguous);

}  // namespace gems::test
