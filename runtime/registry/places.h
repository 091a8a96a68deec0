#pragma once

#include <cstdint>
#include <vector>

#include "runtime/core/shape.h"
#include "runtime/kernel/launch_plan.h"
#include "runtime/registry/operator.h"

namespace gems {

/// A rule for the distance between two of a call's tensors.
class Spacing {
 public:
  Spacing() = default;
  /// They start at one address.
  static Spacing together(std::size_t first, std::size_t second) {
    return {first, second, 1, UINTPTR_MAX};
  }
  /// Their bytes, each counted from its first element, do not meet.
  static Spacing apart(std::size_t first, const Bytes& a, std::size_t second, const Bytes& b) {
    const std::uintptr_t least = a.begin - b.end + 1;
    return {first, second, least,
            a.begin == a.end || b.begin == b.end ? 0 : a.end - b.begin - least};
  }

  bool holds(void* const* addresses) const {
    const auto at = [&](std::size_t i) { return reinterpret_cast<std::uintptr_t>(addresses[i]); };
    return at(second_) - at(first_) - least_ >= count_;
  }

 private:
  Spacing(std::size_t first, std::size_t second, std::uintptr_t least, std::uintptr_t count)
      : first_(first), second_(second), least_(least), count_(count) {}

  std::uint32_t first_;
  std::uint32_t second_;
  /// The distances from the first to the second that are ruled out: `count_` from `least_` on.
  std::uintptr_t least_;
  std::uintptr_t count_;
};

/// How a call's tensors lie in memory, as far as its plan depends on that: the inputs, and then the
/// results.
class Places {
 public:
  struct Place {
    std::uintptr_t address;
    Bytes bytes;  ///< Counted from its first element.
    bool is_written;
    /// The first tensor at its address, if any there is written. Else its own number.
    std::size_t twin;
  };

  Places(const Operator& op, const Call& call);

  std::size_t size() const { return places_.size(); }
  const Place& operator[](std::size_t number) const { return places_[number]; }

  /// Whether the same plan serves tensors at these addresses: each is aligned as before, twins are
  /// still twins, and nothing else meets a tensor that is written.
  bool admit(void* const* addresses) const {
    std::uintptr_t changed_bits = 0;
    for (std::size_t i = 0; const Place& place : places_) {
      changed_bits |= place.address ^ reinterpret_cast<std::uintptr_t>(addresses[i++]);
    }
    for (const Spacing& spacing : spacings_) {
      if (!spacing.holds(addresses)) return false;
    }
    return changed_bits % LaunchPlan::kAlignment == 0;
  }

 private:
  std::vector<Place> places_;
  std::vector<Spacing> spacings_;
};

}  // namespace gems
