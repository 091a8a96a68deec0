#pragma once

#include <atomic>
#include <memory>

#include "runtime/core/fork.h"

namespace gems {

/// Something of the host's that one thread may replace while others use it. While none is set,
/// asking takes no lock.
template <class T>
class Hook {
 public:
  /// Null if there is none.
  std::shared_ptr<const T> get() const {
    if (!is_set_.load(std::memory_order_acquire)) return nullptr;
    const std::scoped_lock lock(mutex_);
    return value_;
  }

  void set(T value, bool is_set) {
    auto replacement = is_set ? std::make_shared<const T>(std::move(value)) : nullptr;
    const std::scoped_lock lock(mutex_);
    value_.swap(replacement);
    is_set_.store(is_set, std::memory_order_release);
  }

 private:
  mutable ForkSafeMutex mutex_;
  std::shared_ptr<const T> value_;
  std::atomic<bool> is_set_ = false;
};

}  // namespace gems
