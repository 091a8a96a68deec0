// Suites that run once on each of the CPU's instruction sets.
#pragma once

#include <string>
#include <vector>

#include "tests/support/sandbox.h"

namespace gems::test {

/// NEON, or those of baseline, AVX2, AVX-512 and its dot products that this CPU runs.
inline std::vector<std::string> runnable_archs() {
#ifdef __aarch64__
  return {"aarch64"};
#else
  __builtin_cpu_init();
  std::vector<std::string> archs{"x86-64"};
  if (__builtin_cpu_supports("avx2")) archs.emplace_back("x86-64-v3");
  if (__builtin_cpu_supports("avx512vl")) archs.emplace_back("x86-64-v4");
  if (__builtin_cpu_supports("avx512bf16") && __builtin_cpu_supports("avx512vnni")) {
    archs.emplace_back("x86-64-v4-dot");
  }
  return archs;
#endif
}

inline std::string arch_as_test_name(const testing::TestParamInfo<std::string>& info) {
  return info.param == "x86-64" ? "baseline" : info.param.substr(info.param.rfind('-') + 1);
}

class OnEachArch : public testing::TestWithParam<std::string> {
  ScopedEnv arch_{"GEMS_CPU_ARCH", GetParam()};
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments name classes.
#define SUITE_ON_EACH_ARCH(Suite, Fixture) \
  class Suite : public Fixture {};         \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(runnable_archs()), arch_as_test_name)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace gems::test
