// A bundle as bytes. docs/bundles.md describes them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/kernel/bundle/identity.h"
#include "runtime/kernel/protocol.h"

namespace gems {

inline constexpr int kBundleFormat = 1;

/// What compiled code and the runtime agree on, whatever the kernel: its symbol, how a driver
/// passes it its arguments, its place in the grid and its scratch memory, and the report buffer.
/// Raise it when code that was compiled before would be launched wrongly.
inline constexpr int kLaunchAbi = 1;

struct BundledKernel {
  std::string target;  ///< Like "cpu:x86-64-v3".
  std::string key;
  Promises relies_on;
  KernelBinary description;  ///< Without the code.
  std::string_view code;
};

/// The tile sizes with which some calls' kernels were made for a target. A release, a vendor or a
/// tuning may have other ideas, and would then ask for kernels that the bundle lacks.
struct BundledPlan {
  std::string target;
  std::string calls;  ///< The operator, and then its arguments as in a `TuningKey`.
  bool is_tuned = false;
  std::map<std::string, std::int64_t> knobs;

  auto operator<=>(const BundledPlan&) const = default;
};

struct Bundle {
  std::string release;  ///< Of the Gems that made it. It is only shown.
  std::vector<BundledKernel> kernels;
  std::vector<BundledPlan> plans;
  /// What the kernels' code lies in, if it was parsed.
  std::shared_ptr<const std::string> bytes = {};
};

/// Equal code is stored once.
std::string encode_bundle(const Bundle& bundle);

/// Takes any bytes, and touches nothing else. Throws `io`, calling them `name`, unless they are a
/// whole bundle that this release can run.
Bundle parse_bundle(std::string bytes, std::string_view name);

/// A file of the present format round any index and code, with the right sizes and checksum.
std::string seal_bundle(std::string_view index, std::string_view code);

}  // namespace gems
