// The bundles that are loaded.
#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/settings.h"
#include "runtime/device/target.h"
#include "runtime/kernel/bundle/format.h"

namespace gems {

/// Throws `io`.
Bundle read_bundle(const std::filesystem::path& file);
/// The same at first use. It is then kept for good.
const Bundle& bundle_in(const std::filesystem::path& file);

/// All the bundles that one version of the settings names. It never changes and is never destroyed,
/// so no look-up takes a lock.
class Shelf {
 public:
  /// Null if they name none. Throws `io` for as long as one of them cannot be read.
  static const Shelf* current() { return settings().bundles.empty() ? nullptr : &of(settings()); }

  /// What the bundles have for a device.
  struct Offer {
    struct Source {
      std::string name;  ///< Like "cuda:sm_80".
      Target target;     ///< The device, passed off as one of that arch.
    };
    Target target;
    /// The targets whose code it runs, best first.
    std::vector<Source> sources;
    bool can_compile = false;
    const Offer* next = nullptr;
  };
  const Offer& offer_for(const Target& target) const;

  struct Item {
    const BundledKernel* kernel;
    const std::filesystem::path* file;
  };
  /// The best code for a kernel: that of the best arch, and then that which relies on the most.
  /// Null if there is none.
  const Item* find(const KernelIdentity& identity, const Target& target) const;

  /// Those of every target. Tuned ones come first.
  std::span<const BundledPlan* const> plans_for(std::string_view calls) const;

  /// Of all the code, whatever runs it.
  const std::vector<std::string>& targets() const { return targets_; }

 private:
  static const Shelf& of(const Settings& under);
  explicit Shelf(const Settings& under);

  const Settings& settings_;
  const Shelf* next_ = nullptr;
  std::vector<std::string> targets_;
  std::map<std::string_view, std::vector<Item>> kernels_;
  std::map<std::string_view, std::vector<const BundledPlan*>> plans_;
  mutable std::atomic<const Offer*> offers_ = nullptr;
};

}  // namespace gems
