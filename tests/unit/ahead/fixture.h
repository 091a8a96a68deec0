#pragma once

#include <gems/gems.h>

#include <mutex>

#include "runtime/registry/registry.h"
#include "tests/support/sandbox.h"
#include "tests/support/tensors.h"

namespace gems::test {

using enum DType;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The CPU's driver behind a record without FP64. Its tuning.toml lists candidates:
/// - 128 and 512 for the `tile` of `gelu`, but for one arch, and 256 and 1024 for the other `*elu`;
/// - 0, 1 and 2 for the `knob` of the implementation `neg.own`, whose default is 2.
inline Device acme() { return Device::open("apu:0"); }

/// A new operator that is `mul` under another name, and so has nothing tuned. It lasts for good.
class Clone {
 public:
  /// `while_planning` may throw.
  explicit Clone(const std::function<void(std::int64_t tile)>& while_planning = {});

  Tensor operator()(const Tensor& x, double factor) const { return call(name, x, factor)[0]; }

  /// The `tile` of each plan since the last time.
  std::vector<std::int64_t> plans() const { return std::exchange(seen_->tiles, {}); }
  /// What a call like this one is known by.
  std::string key_of(const Tensor& x) const;
  /// Stores a result as another process would, and has the next call read the store anew.
  std::filesystem::path store(const Tensor& x, const Knobs& knobs) const;

  const std::string name;

 private:
  struct Seen {
    std::mutex mutex;
    std::vector<std::int64_t> tiles;
  };
  std::shared_ptr<Seen> seen_ = std::make_shared<Seen>();
};

/// How far a counter moves during `body`.
inline std::uint64_t counted(std::uint64_t Stats::* counter, const std::function<void()>& body) {
  const std::uint64_t before = stats().*counter;
  body();
  return stats().*counter - before;
}

}  // namespace gems::test
