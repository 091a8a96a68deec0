#include "gems/detector.h"

#include <latch>
#include <thread>

#include "gems/log.h"
#include "tests/unit/detector/fake_count.h"
#include "tests/unit/detector/fake_system.h"

namespace gems::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The detector and the records are made once in a process, so each test has one of its own.
class Detector : public FakeSystem {
 protected:
  void in_new_process(const std::function<void()>& body) const {
    EXPECT_TRUE(succeeds_in_child([&] {
      const ScopedEnv path("PATH", tools.path());
      body();
      return !HasFailure();
    }));
  }

  /// Adds a vendor that outranks any real device, and whose probe leaves a mark.
  ScopedEnv add_acme() const {
    add_tool("acme/smi", ": > $0.ran; echo 'Card 0'");
    tools.write("acme/vendor.toml",
                "vendor = 'acme'\ndevice_name = 'toy'\nattributes = 'toy'\nprobe = './smi'");
    return {"GEMS_VENDOR_PATH", tools.path()};
  }
};

TEST_F(Detector, DescribesTheVendor) {
  in_new_process([] {
    const ScopedEnv vendor("GEMS_VENDOR", " Cambricon ");
    const DeviceDetector& detector = DeviceDetector::instance();
    EXPECT_EQ(detector.vendor_name(), "cambricon");
    EXPECT_EQ(detector.device_name(), "mlu");
    EXPECT_EQ(detector.dispatch_key(), "PrivateUse1");
    EXPECT_EQ(to_string(detector.detection().source), "env");
    EXPECT_FALSE(detector.supports_fp64());
    EXPECT_TRUE(detector.supports_bf16());
    EXPECT_TRUE(detector.supports_int64());
  });
}

TEST_F(Detector, LeavesOutDisabledTypes) {
  in_new_process([&] {
    const DeviceDetector detector(root.path());
    for (const std::string type : {"fp64", "bf16", "int64"}) {
      const ScopedEnv disabled("GEMS_DISABLE_TYPES", type);
      EXPECT_EQ(detector.supports_fp64(), type != "fp64");
      EXPECT_EQ(detector.supports_bf16(), type != "bf16");
      EXPECT_EQ(detector.supports_int64(), type != "int64");
    }
  });
}

TEST_F(Detector, StartsADriverOnlyToCountAndOnlyOnce) {
  add_files({"dev/nvidiactl", "dev/nvidia0"});
  in_new_process([&] {
    const DeviceDetector detector(root.path());
    EXPECT_EQ(detector.vendor_name(), "nvidia");
    EXPECT_THAT(counted_vendors(), IsEmpty());
    EXPECT_EQ(detector.device_count(), kFakeDeviceCount);
    EXPECT_EQ(detector.device_count(), kFakeDeviceCount);
    EXPECT_THAT(counted_vendors(), ElementsAre("nvidia"));
  });
}

TEST_F(Detector, ListsVendorsWithoutDetecting) {
  in_new_process([&] {
    const ScopedEnv acme = add_acme();
    const std::vector<Vendor> vendors = DeviceDetector::vendors();
    EXPECT_EQ(vendors.size(), records.size() + 1);
    EXPECT_EQ(vendors.front().dispatch_key, "TOY");
    EXPECT_EQ(find_vendor("acme"), vendor_records().data());
    EXPECT_FALSE(exists(tools.path() / "acme/smi.ran"));
    EXPECT_EQ(verdict(DeviceDetector(root.path()).detection()), "acme by probe");
    EXPECT_TRUE(exists(tools.path() / "acme/smi.ran"));
  });
}

TEST_F(Detector, TriesAgainAfterABadVariable) {
  in_new_process([] {
    const ScopedEnv vendor("GEMS_VENDOR", "amd");
    {
      const ScopedEnv timeout("GEMS_PROBE_TIMEOUT_MS", "soon");
      EXPECT_THAT([] { DeviceDetector::instance(); },
                  Fails(ErrorCode::bad_setting, "GEMS_PROBE_TIMEOUT_MS is 'soon'"));
    }
    EXPECT_EQ(DeviceDetector::instance().vendor_name(), "amd");
  });
}

TEST_F(Detector, RefusesARootThatIsNoFolder) {
  in_new_process([&] {
    EXPECT_THAT([&] { DeviceDetector(root.path() / "absent").vendor_name(); },
                Fails(ErrorCode::io, "absent' as the root: No such file or directory."));
    EXPECT_THAT([&] { DeviceDetector(root.write("file", "")).vendor_name(); },
                Fails(ErrorCode::io, "Not a directory. Name a folder that stands for /."));
  });
}

TEST_F(Detector, HeedsAnEarlyAttributeAndWarnsOfALateOne) {
  in_new_process([&] {
    const ScopedEnv acme = add_acme();
    const CapturedLog log;
    DeviceDetector::declare_host_attribute(" Toy");
    EXPECT_EQ(verdict(DeviceDetector::instance().detection()), "acme by quick");
    for (const char* late : {"toy", "xpu", "npu", "npu"})
      DeviceDetector::declare_host_attribute(late);
    EXPECT_EQ(DeviceDetector::instance().vendor_name(), "acme");
    EXPECT_THAT(log.messages(),
                ElementsAre(HasSubstr("'npu' points to ascend, but acme was chosen before it was "
                                      "declared. Declare it earlier, or set GEMS_VENDOR=ascend.")));
  });
}

TEST_F(Detector, SeesTheLibrariesOfThisProcess) {
  tools.write("vendor.toml", "vendor = 'acme'\ndevice_name = 'toy'\nlibrary = 'libc.so'");
  in_new_process([&] {
    const ScopedEnv path("GEMS_VENDOR_PATH", tools.path());
    EXPECT_EQ(result(DeviceDetector::instance().detection(), DetectionSource::quick, "acme"),
              "found libc.so.6 loaded");
  });
}

TEST_F(Detector, IsOneForAllThreadsAndForAForkedChild) {
  in_new_process([&] {
    const ScopedEnv vendor("GEMS_VENDOR", "typo");  // Each detection warns of it.
    const CapturedLog log;
    add_tool("cnmon", "/bin/sleep 0.1");
    std::vector<const DeviceDetector*> seen(8);
    std::vector<std::jthread> threads;
    threads.reserve(seen.size());
    for (auto& slot : seen) threads.emplace_back([&slot] { slot = &DeviceDetector::instance(); });
    threads.clear();
    EXPECT_THAT(seen, testing::Each(&DeviceDetector::instance()));
    EXPECT_EQ(log.messages().size(), 1);
    EXPECT_TRUE(succeeds_in_child([&] { return &DeviceDetector::instance() == seen.front(); }));
  });
}

TEST_F(Detector, WorksInAChildForkedDuringDetection) {
  in_new_process([] {
    // The warning about the name holds a thread in the middle of detection.
    const ScopedEnv typo("GEMS_VENDOR", "typo");
    std::latch entered(1);
    std::latch forked(1);
    set_log_sink([&](LogLevel, std::string_view) {
      entered.count_down();
      forked.wait();
    });
    const std::jthread detecting([] { DeviceDetector::instance(); });
    entered.wait();
    EXPECT_TRUE(succeeds_in_child([] {
      const ScopedEnv vendor("GEMS_VENDOR", "apple");
      return DeviceDetector::instance().vendor_name() == "apple";
    }));
    forked.count_down();
  });
}

TEST(DetectionSource, HasTheNamesThatUsersSee) {
  EXPECT_EQ(to_string(DetectionSource::env), "env");
  EXPECT_EQ(to_string(DetectionSource::quick), "quick");
  EXPECT_EQ(to_string(DetectionSource::library), "library");
  EXPECT_EQ(to_string(DetectionSource::probe), "probe");
  EXPECT_EQ(to_string(DetectionSource::by_default), "default");
}

}  // namespace
}  // namespace gems::test
