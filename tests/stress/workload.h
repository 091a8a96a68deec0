// Work whose right results are known from plain C++.
#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "gems/registry.h"

namespace gems::test {

/// `add`, `mul`, `sum`, `amax`, `softmax` and `matmul` in f32, and then the same in f64.
inline constexpr int kOperators = 6;
inline constexpr int kKinds = 2 * kOperators;

/// Makes one call of the kind `kind % kKinds` on the current stream, and checks every element.
testing::AssertionResult computes(int kind, std::int64_t rows = 5, std::int64_t columns = 67);

/// The same on enough elements to need several threads.
inline testing::AssertionResult computes_much(int kind) { return computes(kind, 96, 1024); }

/// A kernel that differs for each `seed`, and takes the longer to compile the more `steps` it has.
std::string scrambling_ttir(int seed, int steps = 1);

/// Takes that kernel from wherever it is, and checks what it computes.
testing::AssertionResult scrambles(int seed, int steps = 1);

/// For `mul`. By `style`, it declines, passes the call on, or multiplies f32 by itself. Each time
/// that it is asked, it adds 1 to `*asked`.
Implementation mul_override(int style, const std::shared_ptr<std::atomic<int>>& asked =
                                           std::make_shared<std::atomic<int>>());

}  // namespace gems::test
