// A model makes the same calls again and again, on other memory. Checking and planning depend on
// nothing that changes between them, so each thread remembers that a call was sound and the launch
// that it came to, and does that again with the new addresses.
#pragma once

#include <array>
#include <cstdint>

#include "gems/stats.h"
#include "runtime/core/settings.h"
#include "runtime/kernel/launcher.h"
#include "runtime/registry/operator.h"

namespace gems {

class Replay {
 public:
  /// `call` must have its `out`, and need not be checked. `version` is that of its candidates.
  Replay(const Operator& op, std::uint64_t version, Call& call)
      : op_(op), call_(call), version_(version) {}

  /// Whether a call like this one has passed the checks, and this one has no new overlap. Then it
  /// is prepared. It must come before all else.
  bool recall();
  /// After `recall`: repeats the generic kernel's launch, and says whether it could.
  bool relaunch() const;
  /// The same if no override has a say in the route, and then counts the call.
  bool repeat_if_settled() const;

  /// Remembers that the call is sound, if that is new.
  void remember() const;
  /// And what its generic kernel did, if that was one launch on its own tensors.
  void remember(Route route, bool is_settled, const tl::LaunchRecord& record) const;

 private:
  /// A call with more is never remembered.
  static constexpr std::size_t kMostTensors = 16;

  /// Gives `put` all that the call's checks, route and launch depend on, until it returns false.
  bool describe(auto put, auto after_tensor) const;
  /// If the memo is of such a call, this also notes the tensors' addresses.
  bool matches(const struct Memo& memo);
  /// Notes those addresses, and the one place that the call's memo can have.
  void find_place();
  /// After a wrong guess: whether the memo in that place matches.
  bool look_up();
  bool launch_again() const;
  /// The first of the tensors that starts at `address`; their number if there is none.
  std::uint32_t first_at(std::uintptr_t address) const;
  bool overwrite() const;

  const Operator& op_;
  Call& call_;
  std::uint64_t version_;
  const Settings* settings_ = &settings();
  struct Memos* memos_ = nullptr;
  Memo* memo_ = nullptr;
  /// The memo's, if it was recalled. An override that calls operators may push it out meanwhile.
  std::uint64_t stamp_ = 0;
  /// Of the inputs, and then of the results.
  std::size_t tensor_count_ = 0;
  std::array<void*, kMostTensors> addresses_;
};

}  // namespace gems
