#pragma once

#include <cstdint>
#include <mutex>

namespace gems {

/// A mutex that `fork` waits for, so that a child never finds it locked or its data half changed.
/// Hold it briefly, and meanwhile do not lock, make or destroy another.
class ForkSafeMutex {
 public:
  ForkSafeMutex();
  ForkSafeMutex(const ForkSafeMutex&) = delete;
  ~ForkSafeMutex();

  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  friend struct ForkHandlers;
  std::mutex mutex_;
  ForkSafeMutex* next_ = nullptr;
};

/// Differs between a process and its forked child. State that stands for other threads or for
/// child processes records it, and is void once it changes.
std::uint64_t fork_generation();

}  // namespace gems
