#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>

#include "runtime/core/error.h"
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
    if (maker_ == pthread_self() && owner_ == this_process()) {
      fail(ErrorCode::usage,
           "Gems was called from a plug-in or a log sink while it was starting. Such a function "
           "must not call back.");
    }
    const Turn turn(*this);
    if (!peek()) value_.store(new T(make()), std::memory_order_release);
    return *peek();
  }

  /// The value, or null if it is not made yet.
  const T* peek() const { return value_.load(std::memory_order_acquire); }

 private:
  static std::uint32_t this_process() { return static_cast<std::uint32_t>(fork_generation() + 1); }

  /// A lock that holds its owner's fork generation, so that one inherited by a child reads as free.
  class Turn {
   public:
    explicit Turn(Once& once) : once_(once) {
      const std::uint32_t process = this_process();
      while (once.owner_.exchange(process) == process) once.owner_.wait(process);
      once.maker_ = pthread_self();
    }
    Turn(const Turn&) = delete;
    ~Turn() {
      once_.maker_ = pthread_t();
      once_.owner_.store(0);
      once_.owner_.notify_all();
    }

   private:
    Once& once_;
  };

  std::atomic<const T*> value_ = nullptr;
  std::atomic<std::uint32_t> owner_ = 0;
  std::atomic<pthread_t> maker_{};
};

}  // namespace gems
