// Making a bundle, and looking into one: for `gems bundle`.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gems/call.h"
#include "gems/check.h"

namespace gems {

struct BundleOrder {
  struct NamedCall {
    std::string op;
    std::vector<NamedArgument> arguments;  ///< Tensors may be placeholders.
    std::string place = {};                ///< If it is from a file: how an error starts.
  };
  struct File {
    std::string name;
    std::string text;
  };
  /// The calls of `gems check`.
  struct Conformance {
    std::vector<std::string> ops;  ///< None stands for all.
    Coverage coverage = Coverage::full;
  };

  /// Like "cpu" or "cuda:sm_90". No device need be present.
  std::vector<std::string> targets;
  std::vector<NamedCall> calls;
  std::vector<File> workloads;
  std::vector<File> kernels;  ///< In TTIR.
  std::optional<Conformance> conformance;
  /// What the bundle says that it was made by.
  std::string release;
  /// Optional. It hears of kernels as they are compiled, on the caller's thread.
  std::function<void(std::string_view kernel, std::size_t done, std::size_t total)> progress;
};

struct BundleContents {
  struct Kernel {
    std::string name;
    std::string target;
    std::string key;
    std::size_t bytes = 0;
  };

  int format = 0;
  int launch_abi = 0;
  std::string release;
  std::size_t bytes = 0;
  std::vector<Kernel> kernels;
  std::size_t tuned_plans = 0;
};

struct MadeBundle {
  std::string bytes;
  BundleContents contents;
  /// What a target has no kernel for, since it cannot run it. Each is a sentence.
  std::vector<std::string> left_out;
};

inline namespace internal {

/// The same order gives the same bytes. Throws if a kernel does not compile.
GEMS_API MadeBundle make_bundle(const BundleOrder& order);

/// Throws `io` unless this release can load it.
GEMS_API BundleContents contents_of_bundle(const std::string& file);

}  // namespace internal
}  // namespace gems
