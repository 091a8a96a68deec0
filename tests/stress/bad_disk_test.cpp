// A cache on a disk that is full, read-only or not for programs.

#include <gems/gems.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>

#include "runtime/core/file.h"
#include "runtime/kernel/kernel_cache.h"
#include "tests/stress/disk.h"
#include "tests/stress/fixture.h"
#include "tests/stress/workload.h"

namespace gems::test {
namespace {

using BadDisk = Stress;

void compute_all() {
  on_threads(3, [](int first) {
    for (int kind = first; kind < kKinds; kind += 3) EXPECT_TRUE(computes(kind));
  });
}

auto RunsFromMemoryAs(const std::string& cause) {
  return ElementsAre(testing::AllOf(HasSubstr(cause), HasSubstr("Kernels run from memory")));
}

TEST_F(BadDisk, ThatFillsUpCostsOneWarningAndIsUsedAgainOnceItHasRoom) {
  in_new_process([&] {
    const CapturedLog log;
    EXPECT_TRUE(scrambles(1));
    fill_disk_after(1000);
    compute_all();
    EXPECT_THAT(log.messages(), RunsFromMemoryAs("No space left on device"));
    EXPECT_EQ(cached("").size(), 1) << "Part of an entry is left.";

    forget_kernels();
    EXPECT_TRUE(scrambles(1));
    EXPECT_EQ(stats().disk_cache_hits, 1);
    fill_disk_after(SIZE_MAX);
    EXPECT_TRUE(scrambles(2));
    EXPECT_EQ(cached(".so").size(), 2);
  });
}

TEST_F(BadDisk, ThatIsFullKeepsNoTuningAndSaysSo) {
  in_new_process([] {
    const CapturedLog log;
    fill_disk_after(0);
    const Tensor x = Tensor::placeholder({4096}, DType::f32);
    EXPECT_TRUE(tune("add", {x, x}, {.time_limit = 0}).file.empty());
    EXPECT_THAT(log.messages(), testing::Contains(HasSubstr("lasts only as long as this process")));
    EXPECT_TRUE(computes(0, 1, 4096));
  });
}

// The limit also holds for files in memory, which the compiler and the loader need.
TEST_F(BadDisk, ALimitOnFileSizesIsAnErrorAndNoSignal) {
  in_new_process([] {
    const CapturedLog log;
    EXPECT_TRUE(scrambles(1));  // The compiler starts without the limit.
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit low{100, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &low);
    const bool is_refused = testing::Value(
        [] { scrambles(2); }, testing::ThrowsMessage<Error>(HasSubstr("File too large")));
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_TRUE(is_refused);
    EXPECT_TRUE(scrambles(2));
  });
}

/// The cache is a small file system in memory, which only the test's own process can see.
class MountedDisk : public Stress {
 protected:
  void SetUp() override {
    std::filesystem::create_directory(cache_);
    if (!succeeds_in_child([&] { return mount_cache(0, "4k"); })) {
      GTEST_SKIP() << "This system gives a process no mount namespace of its own.";
    }
  }

  bool mount_cache(unsigned long flags, const std::string& size) const {
    return unshare_as_any_user(CLONE_NEWNS) &&
           mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
           mount("gems", cache_.c_str(), "tmpfs", flags, ("mode=700,size=" + size).c_str()) == 0;
  }
};

TEST_F(MountedDisk, ThatIsFullCostsOneWarning) {
  in_new_process([&] {
    ASSERT_TRUE(mount_cache(0, "16k"));
    const CapturedLog log;
    compute_all();
    EXPECT_THAT(log.messages(), RunsFromMemoryAs("No space left on device"));
    EXPECT_THAT(cached(kDraftPrefix), IsEmpty());
    forget_kernels();
    compute_all();
  });
}

TEST_F(MountedDisk, ThatIsReadOnlyCostsOneWarning) {
  in_new_process([&] {
    ASSERT_TRUE(mount_cache(MS_RDONLY, "1m"));
    const CapturedLog log;
    compute_all();
    EXPECT_THAT(log.messages(), RunsFromMemoryAs("Read-only file system"));
  });
}

TEST_F(MountedDisk, ThatIsNoexecStillServesItsKernels) {
  in_new_process([&] {
    ASSERT_TRUE(mount_cache(MS_NOEXEC, "1m"));
    const CapturedLog log;
    for (int seed = 0; seed < 4; ++seed) EXPECT_TRUE(scrambles(seed));
    forget_kernels();
    const ScopedEnv jit("GEMS_JIT", "off");
    for (int seed = 0; seed < 4; ++seed) EXPECT_TRUE(scrambles(seed));
    EXPECT_THAT(read_file("/proc/self/maps"), HasSubstr("/memfd:gems"));
    EXPECT_THAT(log.messages(), IsEmpty());
  });
}

}  // namespace
}  // namespace gems::test
