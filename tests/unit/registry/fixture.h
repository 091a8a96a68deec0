#pragma once

#include <gems/gems.h>

#include "tests/support/sandbox.h"
#include "tests/support/tensors.h"

namespace gems::test {

using enum DType;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The device of a simulated accelerator, "acme": the CPU's driver behind a record with the key
/// CUDA, no FP64, no INT64, and `silu` on its unused list.
inline Device acme() { return Device::open("apu:0"); }

/// What was logged while the records and the registry were loaded.
inline std::vector<std::string> start_up_log;

/// Each as "implementation: reason".
inline std::vector<std::string> rejections(const Explanation& story) {
  std::vector<std::string> lines;
  lines.reserve(story.rejected.size());
  for (const auto& [name, reason] : story.rejected) lines.push_back(name + ": " + reason);
  return lines;
}

}  // namespace gems::test
