// Many processes on one cache.

#include "gems/stats.h"
#include "runtime/core/file.h"
#include "runtime/kernel/digest.h"
#include "runtime/kernel/disk_cache.h"
#include "tests/stress/disk.h"
#include "tests/stress/fixture.h"
#include "tests/stress/workload.h"

namespace gems::test {
namespace {

namespace fs = std::filesystem;

constexpr int kProcesses = 8;

class SharedCache : public Stress {
 protected:
  /// Runs `body` with each process's number, all at once, and gives their endings.
  static std::vector<std::string> in_processes(const std::function<void(int)>& body) {
    std::vector<Child> all;
    all.reserve(kProcesses);
    for (int number = 0; number < kProcesses; ++number) all.emplace_back([&] { body(number); });
    std::vector<std::string> endings(all.size());
    std::ranges::transform(all, endings.begin(), &Child::ending);
    return endings;
  }

  std::uintmax_t cached_bytes() const {
    std::uintmax_t total = 0;
    for (const fs::path& file : cached("")) total += fs::file_size(file);
    return total;
  }
};

TEST_F(SharedCache, ServesThoseThatLiveWhenOthersAreKilledInMidWrite) {
  const auto endings = in_processes([](int number) {
    const CapturedLog log;
    if (number % 2 == 1) die_after_writing(std::size_t{100} * number);
    for (int kind = 0; kind < kKinds; ++kind) EXPECT_TRUE(computes(kind + number / 2));
    EXPECT_TRUE(scrambles(number));  // Each has to write at least this one.
    EXPECT_THAT(log.messages(), IsEmpty());
  });
  for (int number = 0; number < kProcesses; ++number) {
    EXPECT_EQ(endings[number], number % 2 == 1 ? "signal 9" : "exit 0");
  }
  const std::vector<fs::path> drafts = cached(kDraftPrefix);
  EXPECT_EQ(drafts.size(), kProcesses / 2);
  for (const fs::path& entry : cached(".so")) {
    in_new_process([&] { EXPECT_TRUE(read_cached(entry.stem())) << entry << " is damaged."; });
  }

  in_new_process([] {
    const ScopedEnv jit("GEMS_JIT", "off");
    for (int kind = 0; kind < kKinds; ++kind) EXPECT_TRUE(computes(kind));
  });
  const auto yesterday = fs::file_time_type::clock::now() - std::chrono::hours(24);
  for (const fs::path& draft : drafts) fs::last_write_time(draft, yesterday);
  in_new_process([] { EXPECT_TRUE(scrambles(kProcesses)); });
  EXPECT_THAT(cached(kDraftPrefix), IsEmpty());
}

TEST_F(SharedCache, MayBeDeletedAtAnyTime) {
  const ScopedEnv few("GEMS_MAX_LOADED_KERNELS", "1");
  const auto endings = in_processes([&](int number) {
    const CapturedLog log;  // A write may find its folder gone.
    for (int turn = 0; turn < 60; ++turn) {
      EXPECT_TRUE(scrambles(turn % 3));
      std::error_code ignored;
      if (turn % 16 == number) fs::remove_all(cache_, ignored);
    }
  });
  EXPECT_THAT(endings, testing::Each("exit 0"));
}

TEST_F(SharedCache, StaysNearItsLimitAndNeverGivesAnotherKernel) {
  constexpr std::uintmax_t kLimit = 1 << 20;
  constexpr std::size_t kEntryBytes = 20'000;
  const ScopedEnv limit("GEMS_CACHE_MAX_MB", "1");
  const auto store = [](const std::string& name) {
    write_cached(digest_of(name), {{.name = name}, 0, 0, 0, 0, std::string(kEntryBytes, 'x')});
  };
  const auto endings = in_processes([&](int number) {
    const CapturedLog log;
    for (int turn = 0; turn < 200; ++turn) {
      store(std::to_string(turn * kProcesses + number));
      const std::string other = std::to_string(turn * kProcesses + (number + 1) % kProcesses);
      if (const auto found = read_cached(digest_of(other))) {
        EXPECT_EQ(found->binary.name, other);
      }
    }
  });
  EXPECT_THAT(endings, testing::Each("exit 0"));
  // Each process may write an eighth of the limit before it looks again.
  EXPECT_LE(cached_bytes(), kLimit + kProcesses * (kLimit / 8 + kEntryBytes));
  in_new_process([&] { store("last"); });
  EXPECT_LE(cached_bytes(), kLimit);
}

}  // namespace
}  // namespace gems::test
