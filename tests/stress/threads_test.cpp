// Many threads in one process.

#include <gems/gems.h>

#include <condition_variable>
#include <deque>
#include <numeric>
#include <thread>

#include "runtime/core/file.h"
#include "runtime/core/text.h"
#include "runtime/kernel/compiler_client.h"
#include "tests/stress/fixture.h"
#include "tests/stress/workload.h"

namespace gems::test {
namespace {

using Threads = Stress;

constexpr int kCallers = 16;

/// Defines an operator that gives 7, and calls it.
void define_and_call(const std::string& name) {
  define_operator(
      {.schema = name + "(Tensor input) -> Tensor",
       .prepare = [](const Call& /*call*/) -> Results { return Result{{1}, DType::i32}; }});
  const Registration only = register_implementation(
      name, {.name = "seven", .vendors = {Device().vendor()}, .run = [](const Call& call) {
               call.out->set({0}, 7);
             }});
  EXPECT_EQ(call(name, Tensor::empty({1}, DType::f32))[0].at({0}).to_int(), 7);
}

/// While the callers go through every kind of call, two threads register and unregister, and one
/// changes the options and the filter, and defines operators.
void call_amid_changes() {
  constexpr int kDefinitions = 50;
  constexpr int kLeastAsked = 100;
  const auto asked = std::make_shared<std::atomic<int>>();
  std::atomic<int> callers = kCallers;
  std::atomic<std::uint64_t> calls = 0;
  const auto make_calls = [&](int first) {
    int turn = 0;
    for (; turn < 3 * kKinds || *asked < kLeastAsked; ++turn) {
      EXPECT_NO_THROW(EXPECT_TRUE(turn < kKinds ? computes_much(first + turn) : computes(turn)));
    }
    calls += turn;
    --callers;
  };
  const auto register_overrides = [&](int style) {
    std::array<Registration, 3> held;
    for (; callers > 0; ++style) {
      held[style % 3] = register_implementation("mul", mul_override(style, asked));
      pause_briefly();
    }
  };
  const auto change_the_rest = [&] {
    for (int turn = 0; callers > 0; ++turn) {
      configure({.threads = 1 + turn % 4});
      set_operator_filter({.exclude = {turn % 2 == 0 ? "gelu" : "silu"}});
      if (turn < kDefinitions) {
        define_and_call("seven_" + std::to_string(turn));
        ++calls;
      }
      pause_briefly();
    }
  };
  on_threads(kCallers + 3, [&](int number) {
    if (number < kCallers) {
      make_calls(number / 2);
    } else if (number == kCallers) {
      change_the_rest();
    } else {
      register_overrides(number);
    }
  });

  const auto routes = stats().routes;
  EXPECT_EQ(std::reduce(routes.begin(), routes.end()), calls);
  EXPECT_EQ(asked.use_count(), 1) << "An implementation has outlived its registration.";
  EXPECT_EQ(route_of([] { EXPECT_TRUE(computes(1)); }), "generic");
}

TEST_F(Threads, MakeFirstCallsWhileOthersRegisterAndUnregister) {
  in_new_process([&] {
    call_amid_changes();
    EXPECT_EQ(stats().kernels_compiled, cached(".so").size()) << "A kernel was compiled twice.";
  });
}

TEST_F(Threads, DoSoWhileTheirKernelsAreEvicted) {
  const ScopedEnv few("GEMS_MAX_LOADED_KERNELS", "2");
  in_new_process([] {
    call_amid_changes();
    EXPECT_GT(stats().kernels_evicted, kKinds);
  });
}

TEST_F(Threads, RecordEachCallOnceAndInAWholeLine) {
  const std::filesystem::path workload = folder_.path() / "workload";
  const ScopedEnv recorded("GEMS_RECORD", workload);
  in_new_process([] {
    on_threads(kCallers, [](int first) {
      for (int turn = 0; turn < kOperators; ++turn) {
        EXPECT_TRUE(computes((first + turn) % kOperators));
      }
    });
  });
  const std::string text = read_file(workload);
  EXPECT_THAT(split(trim(text), '\n'),
              testing::AllOf(testing::SizeIs(kOperators),
                             testing::Each(testing::MatchesRegex(R"(\{.*"op":.*\})"))));
}

TEST_F(Threads, ShareABoundedNumberOfCompilers) {
  in_new_process([] {
    const int threads = most_compilers() + 2 * kCallers;
    on_threads(threads, [](int seed) { EXPECT_TRUE(scrambles(seed)); });
    EXPECT_EQ(stats().kernels_compiled, threads);
    EXPECT_LE(children().size(), most_compilers());
  });
}

/// A host's threads. As in TBB, one that waits for its loop runs any other task meanwhile, so a
/// call of Gems can start in the middle of another on the same thread.
class HostPool {
 public:
  HostPool() {
    for (std::jthread& worker : workers_) worker = std::jthread([this] { work_until(unclosed_); });
  }
  HostPool(const HostPool&) = delete;
  ~HostPool() { finish(unclosed_); }

  void loop(int count, const std::function<void(int)>& task) {
    int left = count;
    {
      const std::scoped_lock lock(mutex_);
      for (int number = 0; number < count; ++number) {
        tasks_.emplace_back([&, number] {
          task(number);
          finish(left);
        });
      }
      changed_.notify_all();
    }
    work_until(left);
  }

 private:
  void finish(int& left) {
    const std::scoped_lock lock(mutex_);
    --left;
    changed_.notify_all();
  }

  /// Until `left` is 0.
  void work_until(const int& left) {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return left == 0 || !tasks_.empty(); });
      if (left == 0) return;
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  int unclosed_ = 1;
  std::array<std::jthread, 3> workers_;
};

void call_from_the_loop_of(HostPool& pool) {
  configure({.threads = 4});
  for (int round = 0; round < 4; ++round) {
    pool.loop(3 * kKinds, [](int kind) { EXPECT_NO_THROW(EXPECT_TRUE(computes_much(kind))); });
  }
}

bool has_own_workers() {
  return std::ranges::any_of(std::filesystem::directory_iterator("/proc/self/task"), [](auto& it) {
    return read_file(it.path() / "comm") == "gems-worker\n";
  });
}

TEST_F(Threads, OfTheHostsLoopMayCallOperatorsThatUseOurPool) {
  in_new_process([] {
    HostPool pool;
    call_from_the_loop_of(pool);
    EXPECT_TRUE(has_own_workers());
  });
}

TEST_F(Threads, OfTheHostsLoopMayCallOperatorsThatUseThatSameLoop) {
  in_new_process([] {
    HostPool pool;
    std::atomic<int> nested = 0;
    set_parallel_loop([&](int count, const std::function<void(int)>& task) {
      static thread_local int depth = 0;
      if (depth++ > 0) ++nested;
      pool.loop(count, task);
      --depth;
    });
    call_from_the_loop_of(pool);
    set_parallel_loop({});
    EXPECT_GT(nested, 0) << "No launch began within another.";
    EXPECT_FALSE(has_own_workers());
  });
}

}  // namespace
}  // namespace gems::test
