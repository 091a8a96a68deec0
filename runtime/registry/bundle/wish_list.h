#pragma once

#include <map>
#include <set>
#include <string>

#include "runtime/kernel/bundle/format.h"
#include "runtime/registry/bundle/workload.h"

namespace gems {

/// What a bundle is to hold for one target: the kernels that calls come to there, not yet compiled.
class WishList {
 public:
  /// Throws `usage` or `unavailable` unless `name` is a target that something compiles for.
  explicit WishList(std::string_view name);

  /// Adds the kernels of each implementation that accepts the call, since those ahead of it may be
  /// missing or filtered out where it runs. With `emulates`, as if the target had no BF16.
  void add(const WantedCall& wanted, bool emulates = false);
  /// `origin` is what an error calls it.
  void add(const KernelText& kernel, const std::string& origin);

  struct Wish {
    std::string ttir;
    std::string origin;
    /// It only stands in for the others of its key, and may be missing.
    bool is_spare = false;
  };

  const Target target;
  const std::string name;  ///< Like "cuda:sm_90".
  std::map<std::pair<std::string, Promises>, Wish> wishes;
  std::set<BundledPlan> plans;
  std::set<std::string> left_out;

 private:
  void add_generic(Router& router, const Choice& choice, const Knobs* tuned);
  void add_for_odd_sizes(Router& router, const Choice& choice);
};

}  // namespace gems
