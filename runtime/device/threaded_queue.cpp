// Streams for drivers that have none. Inter-op threads take turns at the streams that have work. A
// stream that waits for another's event holds no thread, so one thread is enough for any order.

#include <cfenv>
#include <chrono>
#include <deque>
#include <set>
#include <system_error>

#include "runtime/core/error.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/log.h"
#include "runtime/core/pinned_settings.h"
#include "runtime/core/thread.h"
#include "runtime/core/thread_pool.h"
#include "runtime/device/device_state.h"
#include "runtime/device/queue.h"
#include "runtime/device/request.h"

namespace gems {
namespace {

using Clock = std::chrono::steady_clock;
class ThreadedQueue;
using Queues = std::deque<std::shared_ptr<ThreadedQueue>>;

std::exception_ptr lost_in_fork() {
  return std::make_exception_ptr(
      Error(ErrorCode::unavailable,
            "[stream] The process forked while this work was queued, so it never ran here. "
            "Synchronize streams before a fork."));
}

/// The queue whose work this thread is running.
constinit thread_local const Queue* running = nullptr;

void refuse_to_wait_for_itself(const Queue* queue) {
  if (queue != running) return;
  fail(ErrorCode::usage, "[stream] Work on a stream cannot wait for that stream.");
}

/// Its mutex guards it, and every queue's tasks and every marker's waiters too.
struct Scheduler {
  ForkSafeMutex mutex;
  Queues ready;
  int limit = 1;
  int threads = 0;
  int working = 0;
  int absent = 0;  ///< Threads whose work waits for another stream.
  std::set<ThreadedQueue*> with_tasks;
  std::uint64_t generation = fork_generation();
  std::atomic<std::uint32_t> bell = 0;

  void ring() {
    ++bell;
    bell.notify_all();
  }
  void hire();
  [[noreturn]] void serve();
};

/// While a stream's work waits for another stream, that one may need its place among the threads.
class Absence {
 public:
  Absence() { change(1); }
  Absence(const Absence&) = delete;
  ~Absence() { change(-1); }

 private:
  static void change(int step) {
    if (!running) return;
    auto& scheduler = immortal<Scheduler>();
    const std::scoped_lock lock(scheduler.mutex);
    scheduler.absent += step;
    scheduler.working -= step;
    if (step < 0) return;
    scheduler.hire();
    scheduler.ring();
  }
};

struct HostMarker final : Marker {
  explicit HostMarker(const Queue& queue) : Marker(queue.device), queue(&queue) {}

  void reach(std::exception_ptr failure) {
    error = std::move(failure);
    time = Clock::now();
    reached = 1;
    reached.notify_all();
  }

  bool is_reached() const override { return reached != 0 || generation != fork_generation(); }

  void wait() const override {
    if (reached == 0) {
      if (generation != fork_generation()) std::rethrow_exception(lost_in_fork());
      refuse_to_wait_for_itself(queue);
      const Absence absence;
      reached.wait(0);
    }
    if (error) std::rethrow_exception(error);
  }

  double seconds_since(const Marker& start) const override {
    return std::chrono::duration<double>(time - static_cast<const HostMarker&>(start).time).count();
  }

  const Queue* const queue;  ///< It may be gone once this is reached.
  std::atomic<std::uint32_t> reached = 0;
  std::exception_ptr error;
  Clock::time_point time;
  const std::uint64_t generation = fork_generation();
  Queues waiters;
};

class ImmediateQueue final : public Queue {
 public:
  explicit ImmediateQueue(const DeviceState& device) : Queue(device, nullptr) {}

  std::shared_ptr<Marker> record() override {
    auto marker = std::make_shared<HostMarker>(*this);
    marker->reach(nullptr);
    return marker;
  }
  void wait(const std::shared_ptr<Marker>& marker) override { marker->wait(); }
  void synchronize() override {}
};

class ThreadedQueue final : public Queue, public std::enable_shared_from_this<ThreadedQueue> {
 public:
  explicit ThreadedQueue(const DeviceState& device) : Queue(device, nullptr) {}
  ~ThreadedQueue() override {
    if (!error_) return;
    guarded([&] { std::rethrow_exception(error_); });
    guarded([] {
      log(LogLevel::error,
          "[stream] A stream was destroyed after it had failed: " + take_failure());
    });
  }

  bool defers() const override { return true; }
  void submit(const std::function<void()>& work) override {
    constexpr std::size_t kMostTasks = 1 << 16;
    const auto as_the_caller = [work, options = &settings(), scoped = scoped_device] {
      const PinnedSettings pinned(*options);
      scoped_device = scoped;
      work();
    };
    if (push({.work = as_the_caller}) > kMostTasks) drain();
  }
  void pace(std::uint64_t bytes, std::uint64_t limit) override {
    if (bytes_ahead_ + bytes > limit) drain();
    bytes_ahead_ += bytes;
  }
  void drain() {
    if (!running) mark(/*clears_error=*/false)->reached.wait(0);
  }

  std::shared_ptr<Marker> record() override { return mark(/*clears_error=*/false); }
  void synchronize() override {
    refuse_to_wait_for_itself(this);
    mark(/*clears_error=*/true)->wait();
  }
  void wait(const std::shared_ptr<Marker>& marker) override {
    push({.work = [marker] { marker->wait(); },
          .awaits = std::dynamic_pointer_cast<HostMarker>(marker)});
  }

  /// Runs the first task, unless it must wait, and then puts the queue where it belongs.
  void step(Scheduler& scheduler, std::unique_lock<ForkSafeMutex>& lock) {
    Task& task = tasks_.front();
    if (task.awaits && !task.awaits->is_reached()) {
      task.awaits->waiters.push_back(shared_from_this());
      return;
    }
    if (task.reaches) {
      task.reaches->reach(task.clears_error ? std::exchange(error_, nullptr) : error_);
      for (auto& waiter : std::exchange(task.reaches->waiters, {})) {
        scheduler.ready.push_back(std::move(waiter));
      }
    } else {
      // A child that is forked meanwhile must not find the task half destroyed.
      Task taken = std::exchange(task, {});
      lock.unlock();
      const std::exception_ptr failure = run(taken);
      lock.lock();
      if (failure) error_ = failure;
    }
    tasks_.pop_front();
    if (tasks_.empty()) {
      scheduler.with_tasks.erase(this);
      bytes_ahead_ = 0;
    } else {
      scheduler.ready.push_back(shared_from_this());
    }
  }

 private:
  struct Task {
    std::function<void()> work = {};
    std::shared_ptr<HostMarker> awaits = nullptr;
    std::shared_ptr<HostMarker> reaches = nullptr;
    bool clears_error = false;
    femode_t arithmetic{};  // The caller's.
  };

  /// Also lets go of what the task owns, which must not happen under the lock.
  std::exception_ptr run(Task& task) const noexcept {
    std::exception_ptr failure;
    running = this;
    try {
      fesetmode(&task.arithmetic);
      if (!error_) task.work();
    } catch (...) {
      failure = std::current_exception();
    }
    task = {};
    running = nullptr;
    return failure;
  }

  std::shared_ptr<HostMarker> mark(bool clears_error) {
    auto marker = std::make_shared<HostMarker>(*this);
    push({.reaches = marker, .clears_error = clears_error});
    return marker;
  }

  /// Gives the number of tasks.
  std::size_t push(Task task) {
    fegetmode(&task.arithmetic);
    const int limit = inter_op_thread_count();
    auto& scheduler = immortal<Scheduler>();
    Queues parents;  // Both are destroyed once the lock is released.
    std::deque<Task> lost;
    const std::scoped_lock lock(scheduler.mutex);
    if (std::exchange(scheduler.generation, fork_generation()) != fork_generation()) {
      parents.swap(scheduler.ready);
      scheduler.threads = scheduler.working = scheduler.absent = 0;
      scheduler.with_tasks.clear();
    }
    if (std::exchange(generation_, fork_generation()) != fork_generation() && !tasks_.empty()) {
      lost.swap(tasks_);
      error_ = lost_in_fork();
    }

    if (std::exchange(scheduler.limit, limit) < limit) scheduler.ring();
    scheduler.hire();
    tasks_.push_back(std::move(task));
    if (tasks_.size() == 1) {
      scheduler.with_tasks.insert(this);
      scheduler.ready.push_back(shared_from_this());
      scheduler.ring();
    }
    return tasks_.size();
  }

  std::deque<Task> tasks_;
  /// What was allocated for it since it last had no task.
  std::atomic<std::uint64_t> bytes_ahead_ = 0;
  /// The first failure since `synchronize`. Only the thread that has the queue's turn touches it.
  std::exception_ptr error_;
  std::uint64_t generation_ = fork_generation();
};

/// Makes sure that there is a thread for one more queue, within the limit.
void Scheduler::hire() {
  try {
    for (; threads < std::min(limit + absent, static_cast<int>(with_tasks.size()) + 1); ++threads) {
      start_background_thread("gems-stream", [this] { serve(); });
    }
  } catch (const std::system_error& error) {
    if (threads > 0) return;
    fail(ErrorCode::out_of_memory, "[stream] Cannot start a thread: {}.", error.what());
  }
}

void Scheduler::serve() {
  while (true) {
    std::shared_ptr<ThreadedQueue> queue;  // It may be the last owner, and so outlives the lock.
    std::unique_lock lock(mutex);
    if (ready.empty() || working >= limit) {
      const std::uint32_t seen = bell;
      lock.unlock();
      bell.wait(seen);
      continue;
    }
    queue = std::move(ready.front());
    ready.pop_front();
    ++working;
    if (!ready.empty() && working < limit) ring();
    queue->step(*this, lock);
    --working;
  }
}

}  // namespace

std::shared_ptr<Queue> make_immediate_queue(const DeviceState& device) {
  return std::make_shared<ImmediateQueue>(device);
}

void drain_threaded_queues(const DeviceState& device) {
  Queues busy;
  auto& scheduler = immortal<Scheduler>();
  if (const std::scoped_lock lock(scheduler.mutex); scheduler.generation == fork_generation()) {
    for (ThreadedQueue* queue : scheduler.with_tasks) {
      if (&queue->device == &device) busy.push_back(queue->shared_from_this());
    }
  }
  for (const auto& queue : busy) queue->drain();
}

std::shared_ptr<Queue> make_threaded_queue(const DeviceState& device) {
  return std::make_shared<ThreadedQueue>(device);
}

}  // namespace gems
