// Nothing grows with the number of calls, shapes, kernels, threads or registrations.

#include <gems/gems.h>
#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <thread>

#include "runtime/core/file.h"
#include "runtime/kernel/bundle/recording.h"
#include "tests/stress/fixture.h"
#include "tests/stress/workload.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): theirs.
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace gems::test {
namespace {

using Endurance = Stress;

const bool is_sanitized = __sanitizer_get_current_allocated_bytes != nullptr;

std::int64_t count_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

/// What the process holds, with the cache of tensors emptied.
struct Footprint {
  Footprint() {
    empty_cache();
    malloc_trim(0);
    const auto taken = mallinfo2();
    heap = static_cast<std::int64_t>(is_sanitized ? __sanitizer_get_current_allocated_bytes()
                                                  : taken.uordblks + taken.hblkhd);
    std::ifstream("/proc/self/statm") >> resident >> resident;
    resident *= sysconf(_SC_PAGESIZE);
  }

  std::int64_t heap = 0;
  std::int64_t resident = 0;
  std::int64_t mappings = std::ranges::count(read_file("/proc/self/maps"), '\n');
  std::int64_t descriptors = count_in("/proc/self/fd");
};

/// Calls `step` with each number below `count`. From the first fifth on, the heap must not grow by
/// more than `slack`, nor the rest by much.
void expect_flat(int count, std::int64_t slack, const std::function<void(int)>& step) {
  int turn = 0;
  for (; turn < count / 5; ++turn) step(turn);
  const Footprint before;
  for (; turn < count; ++turn) step(turn);
  const Footprint after;
  std::printf("%d steps: the heap grew by %ld bytes, and what is resident by %ld\n", count,
              after.heap - before.heap, after.resident - before.resident);
  EXPECT_LE(after.heap - before.heap, slack);
  EXPECT_LE(after.descriptors, before.descriptors);
  EXPECT_EQ(memory_stats().bytes_in_use, 0);
  if (is_sanitized) return;  // They hold on to what is freed.
  EXPECT_LE(after.resident - before.resident, slack + (2 << 20));
  EXPECT_LE(after.mappings - before.mappings, 100);
}

TEST_F(Endurance, AMillionCallsWithChangingShapesNeedFewKernelsAndNoMoreMemory) {
  in_new_process([] {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same in every run.
    const auto size_up_to = [&](int bits) { return 1 + random() % (1 << random() % (bits + 1)); };
    expect_flat(is_sanitized ? 50'000 : 1'000'000, 256 << 10, [&](int turn) {
      const auto rows = static_cast<std::int64_t>(size_up_to(turn % 101 == 0 ? 8 : 3));
      const auto columns = static_cast<std::int64_t>(size_up_to(11));
      ASSERT_TRUE(computes(turn % kOperators, rows, columns));
    });
    std::printf("%lu kernels\n", stats().kernels_compiled);
    EXPECT_LE(stats().kernels_compiled, 150);
  });
}

TEST_F(Endurance, KernelsThatAreLoadedAndEvictedLeaveNothing) {
  const ScopedEnv few("GEMS_MAX_LOADED_KERNELS", "3");
  in_new_process([] {
    expect_flat(5000, 16 << 10, [](int turn) { ASSERT_TRUE(scrambles(turn % 10)); });
    EXPECT_GT(stats().kernels_evicted, 4000);
    EXPECT_EQ(stats().kernels_compiled, 10);
  });
}

TEST_F(Endurance, NorDoThoseThatComeFromMemory) {
  const ScopedEnv few("GEMS_MAX_LOADED_KERNELS", "3");
  const ScopedEnv no_disk("GEMS_CACHE_MAX_MB", "0");
  in_new_process(
      [] { expect_flat(200, 16 << 10, [](int turn) { ASSERT_TRUE(scrambles(turn)); }); });
}

void store_parity(const tl::Ptr& out, tl::Const<int> number) { tl::store(out, number % 2); }

TEST_F(Endurance, AThreadsTableOfSpecialisationsIsBounded) {
  const ScopedEnv few("GEMS_MAX_LOADED_KERNELS", "8");
  in_new_process([] {
    const tl::Kernel kernel("store_parity", store_parity);
    expect_flat(5000, 16 << 10, [&](int number) {
      int parity = -1;
      kernel.launch({1}, Tensor::wrap(&parity, DType::i32, {1}), number);
      ASSERT_EQ(parity, number % 2);
    });
  });
}

TEST_F(Endurance, ThreadsStreamsRegistrationsAndOptionsLeaveNothing) {
  in_new_process([] {
    expect_flat(750, 16 << 10, [](int turn) {
      configure({.threads = 1 + turn % 3});
      const Registration scope = register_implementation("mul", mul_override(turn));
      on_threads(1, [&](int /*number*/) { EXPECT_TRUE(computes(turn % kOperators)); });
      const StreamScope on_a_stream{Stream()};
      EXPECT_TRUE(computes(1));
    });
  });
}

TEST_F(Endurance, ARecordingRemembersOnlySoManyCalls) {
  in_new_process([] {
    expect_flat(100'000, 2 << 20, [](int turn) {
      ASSERT_TRUE(is_new_to_workload(std::to_string(turn)));
      ASSERT_FALSE(turn % 1000 == 1 && is_new_to_workload(std::to_string(turn)));
    });
  });
}

TEST_F(Endurance, TheAllocatorKeepsAtMostAGibibyte) {
  in_new_process([] {
    std::uint64_t most = 0;
    for (std::int64_t bytes = 1 << 20; bytes < 256 << 20; bytes += bytes / 8) {
      Tensor::empty({bytes}, DType::u8);
      most = std::max(most, memory_stats().bytes_cached);
    }
    EXPECT_GT(most, 1 << 20);
    EXPECT_LE(most, 1 << 30);
  });
}

}  // namespace
}  // namespace gems::test
