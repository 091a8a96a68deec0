#include "runtime/kernel/background.h"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <set>
#include <system_error>
#include <vector>

#include "runtime/core/cpu_count.h"
#include "runtime/core/fork.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/pinned_settings.h"
#include "runtime/core/thread.h"
#include "runtime/device/capture.h"
#include "runtime/kernel/kernel_cache.h"

namespace gems {
namespace {

/// Each has a compiler, which is a process of its own, with its own memory.
int most_workers() { return std::min(share_of_cpus(settings().placement), 8); }

/// Null if it has loaded.
std::exception_ptr failure_of(KernelOrder& order) {
  try {
    order.get();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

class Workshop {
 public:
  /// Queues an order that someone is waiting for, or else one for `finish`.
  void add(Order order, bool is_awaited, int limit) {
    if (!has_exit_handler_.exchange(true)) std::atexit([] { immortal<Workshop>().close(); });
    {
      const std::scoped_lock lock(mutex_);
      Work& work = ours();
      if (is_awaited) {
        work.waiting.push_front(std::move(order));
      } else {
        work.unfinished.insert(order);
        work.waiting.push_back(std::move(order));
      }
      if (is_closed_ || work.workers >= limit) return;
      ++work.workers;
    }
    try {
      start_background_thread("gems-compile", [this] {
        postpone_all_on_this_thread();  // Loading a kernel may evict another.
        serve();
      });
    } catch (const std::system_error&) {
      serve();
    }
  }

  void finish() {
    for (const Order& order : unfinished()) settle(order);
    std::exception_ptr failure;
    {
      const std::scoped_lock lock(mutex_);
      failure = std::exchange(ours().failure, nullptr);
    }
    if (failure) std::rethrow_exception(failure);
  }

 private:
  struct Work {
    std::uint64_t generation = fork_generation();
    int workers = 0;
    std::deque<Order> waiting;
    std::set<Order> unfinished;
    std::exception_ptr failure;
  };

  /// A forked child has none of its parent's threads, and leaves their work alone.
  Work& ours() {
    if (work_.empty() || work_.back().generation != fork_generation()) work_.emplace_back();
    return work_.back();
  }

  std::set<Order> unfinished() {
    const std::scoped_lock lock(mutex_);
    return ours().unfinished;
  }

  /// Null ends the worker.
  Order next() {
    const std::scoped_lock lock(mutex_);
    Work& work = ours();
    if (is_closed_ || work.waiting.empty()) {
      --work.workers;
      return nullptr;
    }
    Order order = std::move(work.waiting.front());
    work.waiting.pop_front();
    return order;
  }

  void serve() {
    while (const Order order = next()) settle(order);
  }

  void settle(const Order& order) {
    const std::exception_ptr failure = failure_of(*order);
    const std::scoped_lock lock(mutex_);
    Work& work = ours();
    if (work.unfinished.erase(order) > 0 && !work.failure) work.failure = failure;
  }

  /// A driver that is being torn down must not be given a kernel. One that takes longer than this
  /// to compile is left to end with the process.
  void close() {
    constexpr int kMostMilliseconds = 2000;
    const auto is_idle = [&] {
      const std::scoped_lock lock(mutex_);
      is_closed_ = true;
      return ours().workers == 0;
    };
    for (int waited = 0; !is_idle() && waited < kMostMilliseconds; ++waited) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  ForkSafeMutex mutex_;
  std::deque<Work> work_;
  bool is_closed_ = false;
  std::atomic<bool> has_exit_handler_ = false;
};

}  // namespace

KernelOrder::KernelOrder(KernelText text, const Target& target, std::optional<KernelForms> forms)
    : text_(std::move(text)), target_(target), forms_(std::move(forms)) {}

void KernelOrder::fulfil() {
  if (is_taken_.exchange(true)) return;
  try {
    const PinnedSettings as_ordered(settings_);
    const auto load = [&] { return load_kernel(text_, settings_.check_bounds, target_); };
    promise_.set_value(load_and_record(load, [&] { return forms_; }));
  } catch (...) {
    promise_.set_exception(std::current_exception());
  }
}

std::shared_ptr<const LoadedKernel> KernelOrder::get() {
  fulfil();
  return future_.get();
}

void fulfil_all(std::span<const Order> orders) {
  if (const int helpers = orders.size() > 1 ? most_workers() - 1 : 0; helpers > 0) {
    for (const Order& order : orders.subspan(1)) {
      immortal<Workshop>().add(order, /*is_awaited=*/true, helpers);
    }
  }
  for (const Order& order : orders) order->fulfil();
  for (const Order& order : orders) failure_of(*order);
  if (!orders.empty()) catch_up_if_due(orders.front()->device());
}

void fulfil_later(Order order) {
  immortal<Workshop>().add(std::move(order), /*is_awaited=*/false, most_workers());
}

void compile_kernel_ahead(std::string_view ttir, Device device) {
  fulfil_later(std::make_shared<KernelOrder>(KernelText{std::string(ttir)}, Target::of(device)));
}

void finish_compiling() { immortal<Workshop>().finish(); }

}  // namespace gems
