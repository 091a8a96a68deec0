// The memory cache and the disk cache.

#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <thread>

#include "runtime/core/file.h"
#include "runtime/kernel/digest.h"
#include "runtime/kernel/kernel_cache.h"
#include "tests/unit/kernel/harness.h"
#include "vendors/cpu/shared_object.h"

namespace gems::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Cache : public WithEmptyCaches {
 protected:
  std::vector<fs::path> entries() const { return files_in(cache_ / "kernels"); }
};

TEST_F(Cache, AnotherProcessStartsNoCompiler) {
  ASSERT_TRUE(succeeds_in_child([] { return loads_and_runs(1); }));
  EXPECT_TRUE(loads_and_runs(1));
  EXPECT_TRUE(loads_and_runs(1));
  EXPECT_EQ(counted(&Stats::disk_cache_hits), 1);
  EXPECT_EQ(counted(&Stats::memory_cache_hits), 1);
  EXPECT_EQ(counted(&Stats::compiler_starts), 0);
}

TEST_F(Cache, ManyProcessesFillOneFolder) {
  std::array<pid_t, 4> processes{};
  for (pid_t& process : processes) {
    process = fork();
    if (process != 0) continue;
    _exit(succeeds_in_child([] { return loads_and_runs(1) && loads_and_runs(2); }) ? 0 : 1);
  }
  for (const pid_t process : processes) {
    int status = -1;
    waitpid(process, &status, 0);
    EXPECT_EQ(status, 0);
  }
  EXPECT_EQ(entries().size(), 2);
}

TEST_F(Cache, ADamagedEntryIsAMissAndIsRepaired) {
  ASSERT_TRUE(loads_and_runs(2));
  const std::string of_another_kernel = read_file(entries().at(0));
  fs::remove(entries().at(0));
  ASSERT_TRUE(loads_and_runs(1));
  const fs::path file = entries().at(0);
  const std::string whole = read_file(file);

  std::vector<std::string> damaged{"", whole.substr(0, 100), whole.substr(0, whole.size() - 1),
                                   whole + '\0', of_another_kernel};
  for (const std::size_t from_end :
       {1UL, 40UL, 70UL, 85UL, 100UL, whole.size() / 2, whole.size()}) {
    damaged.emplace_back(whole)[whole.size() - from_end] ^= 4;
  }
  for (const std::string& bytes : damaged) {
    forget_kernels();
    replace_file(file, {bytes});
    const auto before = compiled();
    EXPECT_TRUE(loads_and_runs(1));
    EXPECT_EQ(compiled(), before + 1);
    EXPECT_TRUE(read_file(file) == whole);
  }
}

TEST_F(Cache, TheDiskDropsTheLeastRecentlyUsed) {
  const ScopedEnv limit("GEMS_CACHE_MAX_MB", "1");
  const auto key = [](int n) { return digest_of(std::to_string(n)); };
  const KernelBinary large{{.name = "large"}, 0, 0, 0, 0, std::string(300'000, 'x')};
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(24);
  for (const int n : {0, 1, 2}) {
    fs::last_write_time(write_cached(key(n), large), long_ago + std::chrono::hours(n));
  }
  const fs::path foreign = folder_.write("cache/kernels/notes.txt", "Not an entry");
  const fs::path abandoned = folder_.write("cache/kernels/.gems-1-2-3", "Half an entry");
  for (const fs::path& file : {foreign, abandoned}) fs::last_write_time(file, long_ago);

  ASSERT_TRUE(read_cached(key(0)));
  write_cached(key(3), large);
  EXPECT_FALSE(read_cached(key(1)));
  for (const int n : {0, 2, 3}) EXPECT_TRUE(read_cached(key(n))) << n;
  EXPECT_TRUE(fs::exists(foreign));
  EXPECT_FALSE(fs::exists(abandoned));
}

TEST_F(Cache, ALoadedKernelOutlivesItsFile) {
  const CompiledKernel kernel(ttir_storing(1), Device());
  fs::remove_all(cache_);
  EXPECT_TRUE(loads_and_runs(2));
  EXPECT_EQ(stored_by(kernel), 1);
  EXPECT_EQ(entries().size(), 1);
}

TEST_F(Cache, MemoryIsBoundedAndAHeldKernelStaysValid) {
  const ScopedEnv limit("GEMS_MAX_LOADED_KERNELS", "3");
  const CompiledKernel held(ttir_storing(100), Device());
  for (int n = 0; n < 10; ++n) EXPECT_TRUE(loads_and_runs(n));
  EXPECT_EQ(counted(&Stats::kernels_evicted), 8);
  EXPECT_EQ(stored_by(held), 100);

  const std::string mappings = read_file("/proc/self/maps");
  const auto is_mapped = [&](const fs::path& file) {
    return mappings.find(file) != std::string::npos;
  };
  EXPECT_EQ(std::ranges::count_if(entries(), is_mapped), 3 + 1);
}

/// Sets its first cell, and then spins until the host sets the second.
void wait_for_host(const tl::Ptr& cells) {
  tl::atomic_add(cells, 1);
  tl::loop_while([&] { return tl::atomic_add(cells + 1, 0) == 0; }, {}, [] {});
}

/// Runs `body` while another thread is in the middle of a launch.
void during_a_launch(const std::function<void()>& body) {
  std::array<std::atomic<int>, 2> cells{};
  const std::jthread launcher([&] {
    tl::Kernel("wait", wait_for_host).launch({64}, Tensor::wrap(cells.data(), i32, {2}));
  });
  while (cells[0] == 0) std::this_thread::yield();
  EXPECT_NO_THROW(body());
  cells[1] = 1;
}

TEST_F(Cache, ARunningKernelSurvivesItsEviction) {
  const ScopedEnv limit("GEMS_MAX_LOADED_KERNELS", "1");
  during_a_launch([] { EXPECT_TRUE(loads_and_runs(1)); });
  EXPECT_EQ(counted(&Stats::kernels_evicted), 1);
  during_a_launch([] {});
  EXPECT_EQ(counted(&Stats::disk_cache_hits), 1);
}

TEST_F(Cache, AChildThatIsForkedDuringALaunchRunsAndCompiles) {
  const auto counts_programs = [] {
    const Tensor count = filled(i32, 1);
    kernel_of([](const tl::Value& to) { tl::atomic_add(to, 1); }, count).launch({50'000}, {count});
    return count.at({0}).to_int() == 50'000;
  };
  ASSERT_TRUE(loads_and_runs(1));
  during_a_launch([&] {
    EXPECT_TRUE(succeeds_in_child([&] { return loads_and_runs(1) && counts_programs(); }));
  });
}

TEST_F(Cache, ThreadsThatMissOneKernelCompileItOnce) {
  std::latch together(8);
  std::vector<std::jthread> threads(8);
  for (auto& thread : threads) {
    thread = std::jthread([&] {
      together.arrive_and_wait();
      EXPECT_TRUE(loads_and_runs(1));
      EXPECT_THROW(CompiledKernel("no kernel", Device()), Error);
    });
  }
  threads.clear();
  EXPECT_EQ(compiled(), 1);
}

// The loader tells libraries apart by name, and the names of files in memory are used again.
TEST_F(Cache, KernelsFromMemoryAreEachTheRightOne) {
  const ScopedEnv no_disk("GEMS_CACHE_MAX_MB", "0");
  std::vector<CompiledKernel> kernels;
  kernels.reserve(40);
  for (int n = 0; n < 40; ++n) kernels.emplace_back(ttir_storing(n), Device());
  for (int n = 0; n < 40; ++n) EXPECT_EQ(stored_by(kernels[n]), n);
  EXPECT_FALSE(fs::exists(cache_));
}

// As on a file system that is mounted noexec, or after another process has evicted the entry.
TEST(SharedObject, ComesFromMemoryIfItsFileDoesNotLoad) {
  const TempDir folder;
  const vendors::cpu::SharedObject code(compile(ttir_storing(1), "cpu"), folder.path() / "gone.so");
  EXPECT_NE(code.symbol("gems_kernel_constant"), nullptr);
}

TEST_F(Cache, AnUnwritableFolderWarnsOnce) {
  const CapturedLog log;
  const ScopedEnv under_a_file("GEMS_CACHE_DIR", folder_.write("file", "") / "cache");
  EXPECT_TRUE(loads_and_runs(1));
  EXPECT_TRUE(loads_and_runs(2));
  EXPECT_THAT(log.messages(), ElementsAre(HasSubstr("Kernels run from memory")));
}

/// Whether the kernel for 1, which is on disk, is taken from there. It must run right either way.
bool comes_from_disk() {
  forget_kernels();
  const auto before = stats().disk_cache_hits;
  EXPECT_TRUE(loads_and_runs(1));
  return stats().disk_cache_hits > before;
}

TEST_F(Cache, AFolderThatOthersCanWriteToIsUsedOnlyOnRequest) {
  ASSERT_TRUE(loads_and_runs(1));
  for (const fs::path& shared : {folder_.path(), cache_, cache_ / "kernels"}) {
    const CapturedLog log;
    fs::permissions(shared, fs::perms::others_write, fs::perm_options::add);
    EXPECT_FALSE(comes_from_disk()) << shared;
    EXPECT_TRUE(loads_and_runs(2));
    EXPECT_EQ(entries().size(), 1);

    const ScopedEnv trust("GEMS_CACHE_TRUST", "1");
    EXPECT_TRUE(comes_from_disk()) << shared;
    EXPECT_THAT(log.messages(),
                ElementsAre(testing::AllOf(HasSubstr("'" + fs::canonical(shared).string() + "'"),
                                           HasSubstr("only if GEMS_CACHE_TRUST=1"))));
    fs::permissions(shared, fs::perms::others_write, fs::perm_options::remove);
  }
}

TEST_F(Cache, AStickyFolderMayBeAboveItButNotBeIt) {
  const CapturedLog log;
  const fs::perms like_tmp = fs::perms::all | fs::perms::sticky_bit;
  ASSERT_TRUE(loads_and_runs(1));
  fs::permissions(folder_.path(), like_tmp);
  EXPECT_TRUE(comes_from_disk());
  fs::permissions(cache_, like_tmp);
  EXPECT_FALSE(comes_from_disk());
}

TEST_F(Cache, ALinkIsJudgedByWhereItLeads) {
  const CapturedLog log;
  const TempDir elsewhere;
  ASSERT_TRUE(loads_and_runs(1));
  fs::rename(cache_, elsewhere.path() / "moved");
  fs::create_symlink(elsewhere.path() / "moved", cache_);
  EXPECT_TRUE(comes_from_disk());
  fs::permissions(elsewhere.path(), fs::perms::all);
  EXPECT_FALSE(comes_from_disk());
}

TEST_F(Cache, AnEntryThatOthersCouldChangeIsReplaced) {
  ASSERT_TRUE(loads_and_runs(1));
  const fs::path entry = entries().at(0);
  for (const fs::perms open : {fs::perms::group_write, fs::perms::others_write}) {
    fs::permissions(entry, open, fs::perm_options::add);
    EXPECT_FALSE(comes_from_disk());
    EXPECT_TRUE(comes_from_disk());
  }
  fs::rename(entry, folder_.path() / "moved.so");
  fs::create_symlink(folder_.path() / "moved.so", entry);
  EXPECT_FALSE(comes_from_disk());
  EXPECT_TRUE(comes_from_disk());
}

TEST_F(Cache, WhatAnotherUserOrGroupOwnsIsNotUsed) {
  if (geteuid() != 0) GTEST_SKIP() << "Only root can give files away.";
  constexpr uid_t kOther = 4321;
  const CapturedLog log;
  ASSERT_TRUE(loads_and_runs(1));
  for (const fs::path& theirs : {folder_.path(), cache_, cache_ / "kernels", entries().at(0)}) {
    ASSERT_EQ(chown(theirs.c_str(), kOther, getegid()), 0);
    EXPECT_FALSE(comes_from_disk()) << theirs;
    ASSERT_EQ(chown(theirs.c_str(), 0, getegid()), 0);
  }
  // Root's group has its name and no members, as a user's private one does.
  fs::permissions(folder_.path(), fs::perms::group_all, fs::perm_options::add);
  EXPECT_TRUE(comes_from_disk());
  ASSERT_EQ(chown(folder_.path().c_str(), 0, kOther), 0);
  EXPECT_FALSE(comes_from_disk());
}

TEST_F(Cache, AFolderThatAnAccessListOpensToAnotherUserIsNotUsed) {
  // As the kernel has it: a version, then the tag, the rights and the id of each entry.
  constexpr std::uint32_t kAll = 7 << 16;
  constexpr std::array<std::uint32_t, 11> kList{2, 0x01 | kAll, 0, 0x02 | kAll, 4321, 0x04,
                                                0, 0x10 | kAll, 0, 0x20,        0};
  const CapturedLog log;
  ASSERT_TRUE(loads_and_runs(1));
  if (setxattr(folder_.path().c_str(), "system.posix_acl_access", &kList, sizeof kList, 0) != 0) {
    ASSERT_EQ(errno, ENOTSUP);
    GTEST_SKIP() << "The file system has no access lists.";
  }
  EXPECT_FALSE(comes_from_disk());
}

TEST_F(Cache, ANewFolderIsPrivateUnderAnyUmask) {
  const CapturedLog log;
  const mode_t usual = umask(0);
  EXPECT_TRUE(loads_and_runs(1));
  umask(usual);
  EXPECT_EQ(fs::status(cache_ / "kernels").permissions(), fs::perms::owner_all);
  EXPECT_TRUE(comes_from_disk());
  EXPECT_THAT(log.messages(), IsEmpty());
}

TEST_F(Cache, AnEntryServesOnlyItsOwnOptionsAndArch) {
  ASSERT_TRUE(loads_and_runs(1));
  {
    const ScopedEnv checked("GEMS_CHECK_BOUNDS", "1");
    EXPECT_FALSE(comes_from_disk());
  }
  EXPECT_TRUE(comes_from_disk());
  for (const std::string& name : runnable_archs()) {
    const bool is_usual = name == Device().arch();
    const ScopedEnv arch("GEMS_CPU_ARCH", name);
    EXPECT_EQ(comes_from_disk(), is_usual) << name;
  }
}

TEST_F(Cache, WithoutJitOnlyCachedKernelsLoad) {
  ASSERT_TRUE(loads_and_runs(1));
  forget_kernels();
  const ScopedEnv jit("GEMS_JIT", "off");
  EXPECT_TRUE(loads_and_runs(1));
  EXPECT_THAT([] { loads_and_runs(2); }, Fails(ErrorCode::unavailable, "GEMS_JIT=off"));
}

TEST_F(Cache, ADumpIsWrittenAlsoForAKernelOnDisk) {
  ASSERT_TRUE(loads_and_runs(1));
  forget_kernels();
  const ScopedEnv dump("GEMS_DUMP", folder_.path() / "dump");
  EXPECT_TRUE(loads_and_runs(1));
  const std::vector<fs::path> stages = files_in(folder_.path() / "dump");
  ASSERT_THAT(stages,
              testing::Contains(testing::Property(&fs::path::native, HasSubstr("lower-tiles"))));
  EXPECT_EQ(read_file(stages.front()), ttir_storing(1));
  EXPECT_THAT(read_file(stages.back()), HasSubstr("gems_kernel_constant:"));
}

}  // namespace
}  // namespace gems::test
