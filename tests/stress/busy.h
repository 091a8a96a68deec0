// Threads that keep every part of Gems in use, for a fork or an exit to come in between.
#pragma once

#include <atomic>
#include <thread>
#include <vector>

namespace gems::test {

/// Launches on the thread pool and on a stream, compiles in the foreground and ahead, loads and
/// unloads kernels (if few may be loaded), registers, and starts threads. A wrong result or an
/// error aborts the process.
class Busy {
 public:
  /// Returns once each of those has been done.
  Busy();

 private:
  std::atomic<int> unstarted_;
  std::vector<std::jthread> threads_;
};

}  // namespace gems::test
