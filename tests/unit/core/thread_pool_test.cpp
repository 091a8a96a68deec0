#include "runtime/core/thread_pool.h"

#include <sched.h>

#include <atomic>
#include <cfenv>
#include <thread>

#include "gems/host.h"
#include "runtime/core/cpu_count.h"
#include "tests/support/sandbox.h"

namespace gems::test {
namespace {

bool covers_once(std::int64_t count) {
  std::vector<std::atomic<int>> visits(count);
  parallel_for(count, count, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) ++visits[i];
  });
  return std::ranges::all_of(visits, [](const auto& n) { return n == 1; });
}

/// Returns only if `threads` iterations run at the same time.
bool meets(int threads) {
  std::atomic<int> arrived = 0;
  parallel_for(threads, threads, [&](std::int64_t, std::int64_t) {
    ++arrived;
    while (arrived < threads) std::this_thread::yield();
  });
  return arrived == threads;
}

TEST(ThreadPool, CoversEachIndexOnce) {
  for (const char* threads : {"1", "2", "7"}) {
    const ScopedEnv env("GEMS_NUM_THREADS", threads);
    for (const int count : {0, 1, 2, 3, 6, 7, 8, 1000, 100003}) EXPECT_TRUE(covers_once(count));
  }
}

TEST(ThreadPool, WakesSleepingWorkers) {
  const ScopedEnv env("GEMS_NUM_THREADS", "4");
  EXPECT_TRUE(meets(4));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_TRUE(meets(4));
}

TEST(ThreadPool, ServesNestedAndConcurrentLoops) {
  const ScopedEnv env("GEMS_NUM_THREADS", "3");
  std::atomic<int> good = 0;
  const auto nested = [&] {
    parallel_for(200, 200, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) good += covers_once(50) ? 1 : 0;
    });
  };
  {
    const std::jthread other(nested);
    nested();
  }
  EXPECT_EQ(good, 400);
}

TEST(ThreadPool, PassesAnExceptionToTheCallerAndGoesOn) {
  const ScopedEnv env("GEMS_NUM_THREADS", "3");
  const auto throwing = [] {
    parallel_for(100, 100, [](std::int64_t, std::int64_t end) {
      if (end == 100) throw Error(ErrorCode::internal, "the last");
    });
  };
  EXPECT_THAT(throwing, Fails(ErrorCode::internal, "the last"));
  EXPECT_TRUE(meets(3));
}

TEST(ThreadPool, AHostsTaskDoesTheSharesOfThoseThatAreLate) {
  const ScopedEnv env("GEMS_NUM_THREADS", "3");
  std::int64_t done = 0;
  std::vector<std::int64_t> done_after_each;
  set_parallel_loop([&](int count, const std::function<void(int)>& task) {
    while (count-- > 0) {
      task(count);
      done_after_each.push_back(done);
    }
  });
  parallel_for(1000, 3, [&](std::int64_t begin, std::int64_t end) { done += end - begin; });
  set_parallel_loop(nullptr);
  EXPECT_THAT(done_after_each, testing::ElementsAre(1000, 1000, 1000));
}

TEST(ThreadPool, AForkedChildGetsItsOwnWorkers) {
  const ScopedEnv env("GEMS_NUM_THREADS", "3");
  ASSERT_TRUE(meets(3));
  EXPECT_TRUE(succeeds_in_child([] { return meets(3); }));
}

TEST(UsableCpus, FollowTheAffinityMask) {
  EXPECT_TRUE(succeeds_in_child([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) == 0 && thread_count() == 1;
  }));
}

TEST(UsableCpus, FollowTheQuotaOfAnyAncestorGroup) {
  const TempDir root;
  const int unlimited = usable_cpus(root.path());
  root.write("proc/self/cgroup", "0::/pod/job\n");
  root.write("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
  EXPECT_EQ(usable_cpus(root.path()), unlimited);
  root.write("sys/fs/cgroup/pod/cpu.max", "150000 100000\n");
  EXPECT_EQ(usable_cpus(root.path()), std::min(unlimited, 2));
  root.write("sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
  EXPECT_EQ(usable_cpus(root.path()), 1);
}

TEST(UsableCpus, FollowAVersionOneQuota) {
  const TempDir root;
  const int unlimited = usable_cpus(root.path());
  root.write("proc/self/cgroup", "5:memory:/docker/1\n4:cpu,cpuacct:/docker/1\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(usable_cpus(root.path()), unlimited);
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
  EXPECT_EQ(usable_cpus(root.path()), 1);
}

TEST(ThreadPool, WorkersRoundAsTheCallerDoes) {
  const ScopedEnv threads("GEMS_NUM_THREADS", "2");
  ASSERT_TRUE(meets(2));
  std::atomic<int> arrived = 0;
  std::atomic<int> agreeing = 0;
  std::fesetround(FE_UPWARD);
  parallel_for(2, 2, [&](std::int64_t, std::int64_t) {
    if (std::fegetround() == FE_UPWARD) ++agreeing;
    ++arrived;
    while (arrived < 2) std::this_thread::yield();
  });
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(agreeing, 2);
}

}  // namespace
}  // namespace gems::test
