#pragma once

#include <atomic>
#include <cstdint>

#include "runtime/core/fork.h"

namespace gems {

/// A value that is made at first use and never destroyed. Unlike a function's static, it cannot
/// hang a child that was forked while another thread was making it: the child makes its own.
/// Unlike a `ForkSafeMutex`, it does not keep `fork` waiting, so the making may be slow.
template <class T>
class Once {
 public:
  /// The value. One thread calls `make` while the others wait; if it throws, the next one tries.
  template <class Make>
  const T& get(Make make) {
    if (const T* value = peek()) return *value;
    const Turn turn(owner_);
    if (!peek()) value_.store(new T(make()), std::memory_order_release);
    return *peek();
  }

  /// The value, or null if it is not made yet.
  const T* peek() const { return value_.load(std::memory_order_acquire); }

 private:
  /// A lock that holds its owner's fork generation, so that one inherited by a child reads as free.
  class Turn {
   public:
    explicit Turn(std::atomic<std::uint32_t>& owner) : owner_(owner) {
      const auto this_process = static_cast<std::uint32_t>(fork_generation() + 1);
      while (owner_.exchange(this_process) == this_process) owner_.wait(this_process);
    }
    Turn(const Turn&) = delete;
    ~Turn() {
      owner_.store(0);
      owner_.notify_all();
    }

   private:
    std::atomic<std::uint32_t>& owner_;
  };

  std::atomic<const T*> value_ = nullptr;
  std::atomic<std::uint32_t> owner_ = 0;
};

}  // namespace gems
