// The threads that the compiler's own runtime has anyway. It knows nothing of Gems.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <latch>
#include <mutex>
#include <thread>
#include <vector>

namespace tiny {

class ThreadPool {
 public:
  explicit ThreadPool(int threads) {
    for (int i = 0; i < threads; ++i) {
      workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    }
  }

  /// Calls `task` with each number in [0, count), and returns when all are done.
  void parallel_for(int count, const std::function<void(int)>& task) {
    std::latch left(count);
    {
      const std::scoped_lock lock(mutex_);
      for (int i = 0; i < count; ++i) {
        jobs_.emplace_back([&, i] {
          task(i);
          left.count_down();
        });
      }
    }
    ready_.notify_all();
    left.wait();
    ++loops_;
  }

  int loops() const { return loops_; }

 private:
  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (ready_.wait(lock, stop, [&] { return !jobs_.empty(); })) {
      const std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      job();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any ready_;
  std::deque<std::function<void()>> jobs_;
  std::atomic<int> loops_ = 0;
  std::vector<std::jthread> workers_;  // Last, so that they end first.
};

}  // namespace tiny
