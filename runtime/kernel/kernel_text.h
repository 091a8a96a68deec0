#pragma once

#include <string>

namespace gems {

/// A kernel as the caches and the bundles are asked for it.
struct KernelText {
  std::string ttir;
  /// What names a built-in kernel and its specialisation in every release. Empty for any other.
  std::string builtin_key = {};
};

}  // namespace gems
