#include "runtime/core/thread_pool.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <exception>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "gems/host.h"
#include "runtime/core/cpu_count.h"
#include "runtime/core/hook.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/pinned_settings.h"
#include "runtime/core/thread.h"

namespace gems {
namespace {

/// For each turn of a spin, which then leaves the core and the memory system to others.
void pause_briefly() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");  // `yield` takes no time on a core that runs only one thread.
#endif
}

enum class State : std::uint32_t { idle, invited, working };

/// A worker's state, which the worker and the caller wait on in turn.
class alignas(64) Signal {
 public:
  /// Spins before it sleeps, also after each wake-up, since launches come in quick runs.
  void wait_for(State wanted) {
    while (!spin_for(wanted)) {
      ++sleepers_;
      if (const State seen = state_; seen != wanted) {
        syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, seen, nullptr);
      }
      --sleepers_;
    }
  }

  /// Changes the state if it is `from`, and says whether it was.
  bool change(State from, State to) {
    if (!state_.compare_exchange_strong(from, to)) return false;
    if (sleepers_ > 0) syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, INT32_MAX);
    return true;
  }

 private:
  bool spin_for(State wanted) const {
    using namespace std::chrono_literals;
    const auto start = std::chrono::steady_clock::now();
    for (unsigned spins = 1; state_.load(std::memory_order_acquire) != wanted; ++spins) {
      pause_briefly();
      if (spins % 32 != 0) continue;
      const auto waited = std::chrono::steady_clock::now() - start;
      if (waited > 200us) return false;
      // The thread that is waited for, or one of the host's, may need this very core.
      if (waited > 5us) std::this_thread::yield();
    }
    return true;
  }

  std::atomic<State> state_ = State::idle;
  std::atomic<std::uint32_t> sleepers_ = 0;
};

/// A loop, divided among a team. A thread gets the same share of each loop, which keeps its data in
/// its own cache, and helps with the others' shares when it is done. None ever waits for another.
class SharedLoop {
 public:
  explicit SharedLoop(std::size_t largest_team) : shares_(largest_team) {}

  void make_room(std::size_t largest_team) { shares_ = std::vector<Share>(largest_team); }

  /// Before any thread works on it.
  void start(std::int64_t count, std::size_t team, LoopBody body, const void* context) {
    team_ = team;
    body_ = body;
    context_ = context;
    fegetmode(&arithmetic_);
    const auto parts = static_cast<std::int64_t>(team);
    least_chunk_ = std::max<std::int64_t>(count / parts / 16, 1);
    for (std::int64_t i = 0, begin = 0; i < parts; ++i) {
      shares_[i].next.store(begin, std::memory_order_relaxed);
      shares_[i].end = begin += count / parts + (i < count % parts ? 1 : 0);
    }
  }

  /// Has this thread flush subnormals, and round, as the one that started the loop does.
  void adopt_arithmetic() const { fesetmode(&arithmetic_); }

  void work(std::size_t member) noexcept {
    try {
      for (std::size_t turn = 0; turn < team_; ++turn) drain(shares_[(member + turn) % team_]);
    } catch (...) {
      if (!failed_.test_and_set()) error_ = std::current_exception();
    }
  }

  /// Once no thread works on it: the first error, or null.
  std::exception_ptr finish() {
    failed_.clear(std::memory_order_relaxed);
    return std::exchange(error_, nullptr);
  }

 private:
  struct alignas(64) Share {
    std::atomic<std::int64_t> next = 0;
    std::int64_t end = 0;
  };

  // Chunks shrink as the share runs out: few claims, and little left for one thread at the end.
  void drain(Share& share) const {
    std::int64_t begin = share.next.load(std::memory_order_relaxed);
    while (begin < share.end) {
      const std::int64_t chunk = std::max((share.end - begin) / 4, least_chunk_);
      const std::int64_t end = std::min(begin + chunk, share.end);
      if (!share.next.compare_exchange_weak(begin, end, std::memory_order_relaxed)) continue;
      body_(context_, begin, end);
      begin = end;
    }
  }

  std::vector<Share> shares_;
  std::size_t team_ = 0;
  std::int64_t least_chunk_ = 1;
  LoopBody body_ = nullptr;
  const void* context_ = nullptr;
  femode_t arithmetic_{};

  std::atomic_flag failed_;
  std::exception_ptr error_;
};

/// Workers are detached and the pool is never destroyed, so nothing here can block `exit`.
class Pool {
 public:
  Pool() { members_.push_back(std::make_unique<Signal>()); }

  int usable() const { return usable_; }

  void run(std::int64_t count, std::size_t threads, LoopBody body, const void* context) {
    if (busy_.test_and_set(std::memory_order_acquire)) {
      body(context, 0, count);
      return;
    }
    const std::size_t team = hire(threads);
    loop_.start(count, team, body, context);
    for (std::size_t i = 1; i < team; ++i) members_[i]->change(State::idle, State::invited);
    loop_.work(0);
    // A worker that has not woken yet is not waited for: its share is done.
    for (std::size_t i = 1; i < team; ++i) {
      Signal& signal = *members_[i];
      if (!signal.change(State::invited, State::idle)) signal.wait_for(State::idle);
    }

    const std::exception_ptr error = loop_.finish();
    busy_.clear(std::memory_order_release);
    if (error) std::rethrow_exception(error);
  }

 private:
  /// Starts workers until there are `threads` members or the system refuses. Returns how many of
  /// them there are.
  std::size_t hire(std::size_t threads) noexcept {
    if (members_.size() >= threads) return threads;
    try {
      members_.reserve(threads);
      loop_.make_room(threads);
      while (members_.size() < threads) {
        auto member = std::make_unique<Signal>();
        start_background_thread("gems-worker", [this, signal = member.get(),
                                                index = members_.size()] { serve(signal, index); });
        members_.push_back(std::move(member));
      }
    } catch (const std::exception&) {
      threads = members_.size();
    }
    return threads;
  }

  [[noreturn]] void serve(Signal* signal, std::size_t index) {
    while (true) {
      signal->wait_for(State::invited);
      if (!signal->change(State::invited, State::working)) continue;
      loop_.adopt_arithmetic();
      loop_.work(index);
      signal->change(State::working, State::idle);
    }
  }

  const int usable_ = share_of_cpus(settings().placement);
  std::atomic_flag busy_;

  // The caller that holds `busy_` writes these before it invites anyone. Member 0 is that caller.
  std::vector<std::unique_ptr<Signal>> members_;
  SharedLoop loop_{1};
};

/// Gives the host one task for each thread.
void run_on_host(const ParallelLoop& host, std::int64_t count, int tasks, LoopBody body,
                 const void* context) {
  SharedLoop loop(tasks);
  loop.start(count, tasks, body, context);
  host(tasks, [&](int task) {
    femode_t own{};
    fegetmode(&own);
    loop.adopt_arithmetic();
    loop.work(task);
    fesetmode(&own);
  });
  if (const std::exception_ptr error = loop.finish()) std::rethrow_exception(error);
}

}  // namespace

void set_parallel_loop(ParallelLoop loop) {
  const bool is_set = static_cast<bool>(loop);
  immortal<Hook<ParallelLoop>>().set(std::move(loop), is_set);
}

int inter_op_thread_count() {
  const int chosen = latest_settings().inter_op_threads;
  return chosen > 0 ? chosen : std::clamp(per_process<Pool>().usable() / 2, 1, 8);
}

int thread_count() {
  const int chosen = settings().threads;
  return chosen > 0 ? chosen : per_process<Pool>().usable();
}

void parallel_for(std::int64_t count, std::int64_t max_threads, LoopBody body,
                  const void* context) {
  const auto threads = std::min<std::int64_t>({count, max_threads, thread_count()});
  if (threads <= 1) {
    body(context, 0, count);
  } else if (const auto loop = immortal<Hook<ParallelLoop>>().get()) {
    run_on_host(*loop, count, static_cast<int>(threads), body, context);
  } else {
    per_process<Pool>().run(count, static_cast<std::size_t>(threads), body, context);
  }
}

}  // namespace gems
