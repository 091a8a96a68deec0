// The order of the steps, and the quick check.
#include "tests/unit/detector/fake_system.h"

namespace gems::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using enum DetectionSource;

using Detect = FakeSystem;
using QuickCheck = FakeSystem;

TEST_F(Detect, FallsBackToTheCpuAndSaysWhatItTried) {
  const Detection detection = detect();
  EXPECT_EQ(verdict(detection), "cpu by default");
  EXPECT_EQ(result(detection, quick, "ascend"),
            "no host attribute npu; no libascendcl.so loaded; no /dev/davinci_manager");
  EXPECT_EQ(result(detection, probe, "ascend"), "`npu-smi info` is not installed");
  EXPECT_EQ(result(detection, by_default, "cpu"), "chosen, since no accelerator was found");
  EXPECT_TRUE(std::ranges::is_sorted(detection.tried, {}, &DetectionAttempt::source));
}

TEST_F(Detect, HasADefaultForEachMachine) {
  system.machine = "aarch64";
  EXPECT_EQ(verdict(), "arm by default");
  system.machine = "riscv64";
  EXPECT_EQ(verdict(), "cpu by default");
  for (VendorRecord& record : records) record.is_default = false;
  EXPECT_EQ(verdict(), "cpu by default");
}

TEST_F(Detect, EachStepOutranksTheNextAndSparesIt) {
  add_tool("hy-smi", "echo DCU 0 > \"$0.ran\"; echo DCU 0");
  add_files({"dev/gcuctl"});
  system.requested_vendor = "apple";
  EXPECT_EQ(verdict(), "apple by env");
  EXPECT_EQ(detect().tried.size(), 1);

  system.requested_vendor = "";
  EXPECT_EQ(verdict(), "enflame by quick");
  EXPECT_FALSE(exists(tools.path() / "hy-smi.ran"));

  remove(root.path() / "dev/gcuctl");
  EXPECT_EQ(verdict(), "hygon by probe");
  EXPECT_TRUE(exists(tools.path() / "hy-smi.ran"));
}

TEST_F(Detect, AsksThePlugInsOfCandidatesByPriorityUntilOneIsSure) {
  for (VendorRecord& record : records) {
    if (record.device_name != "cuda") record.plugin = "plugin.so";
  }
  std::vector<std::string> asked;
  std::string present = "cambricon";
  system.ask_plugin = [&](const VendorRecord& vendor) {
    asked.push_back(vendor.name);
    return Finding{vendor.name == present, "so it says"};
  };
  const Detection detection = detect();
  EXPECT_EQ(verdict(detection), "cambricon by library");
  EXPECT_EQ(result(detection, library, "ascend"), "so it says");
  EXPECT_THAT(asked, ElementsAre("ascend", "mthreads", "cambricon"));

  for (const char* no_candidate : {"opencl", "spacemit"}) {
    present = no_candidate;
    EXPECT_EQ(verdict(), "cpu by default");
  }
}

TEST_F(Detect, AnyVendorCanBeNamed) {
  for (const VendorRecord& record : records) {
    system.requested_vendor = record.name;
    EXPECT_EQ(verdict(), record.name + " by env");
  }
}

TEST_F(Detect, WarnsOfAnUnknownNameAndGoesOn) {
  const CapturedLog log;
  system.requested_vendor = "nvida";
  add_files({"dev/mxcd"});
  const Detection detection = detect();
  EXPECT_EQ(verdict(detection), "metax by quick");
  EXPECT_EQ(result(detection, env, "nvida"), "named by GEMS_VENDOR, but unknown");
  EXPECT_THAT(log.messages(),
              ElementsAre(HasSubstr("GEMS_VENDOR is 'nvida', which is not a known vendor, so "
                                    "detection goes on. Did you mean 'nvidia'? The vendors are ")));
}

TEST_F(QuickCheck, SeesHostAttributesButNotThoseOfStockPyTorch) {
  system.attributes = {"cuda", "mps", "xpu"};
  EXPECT_EQ(verdict(), "cpu by default");
  system.attributes.emplace_back("mlu");
  EXPECT_EQ(verdict(), "cambricon by quick");
  EXPECT_EQ(result(detect(), quick, "cambricon"), "found the host attribute mlu");
}

TEST_F(QuickCheck, SeesLoadedLibraries) {
  system.loaded_libraries = {"libOpenCL.so.1", "libcudart.so.12", "libcuda.so.10"};
  EXPECT_EQ(verdict(), "cpu by default");
  system.loaded_libraries.emplace_back("libamdhip64.so.6");
  EXPECT_EQ(verdict(), "amd by quick");
  system.loaded_libraries.emplace_back("libmusa.so.1.5");
  EXPECT_EQ(result(detect(), quick, "mthreads"), "found libmusa.so.1.5 loaded");
}

TEST_F(QuickCheck, RanksVendorsByPriority) {
  root.write("sys/bus/pci/devices/0000:03:00.0/vendor", "0x1002\n");
  const std::vector<std::pair<std::string_view, std::string>> rising{
      {"dev/kfd", "amd"},
      {"dev/gcuctl", "enflame"},
      {"dev/accel_drv_mgr", "tsingmicro"},
      {"dev/aipu", "aipu"},
      {"dev/cambricon_ctl", "cambricon"},
      {"dev/mtgpu.0", "mthreads"},
      {"dev/davinci_manager", "ascend"},
      {"dev/nvidia0", "nvidia"},
      {"dev/alixpu", "thead"},
      {"dev/xpuctrl", "kunlunxin"},
      {"dev/mxcd", "metax"},
      {"dev/iluvatar0", "iluvatar"},
      {"dev/mkfd", "hygon"}};
  add_files({"dev/nvidiactl"});
  for (const auto& [node, vendor] : rising) {
    add_files({node});
    EXPECT_EQ(verdict(), vendor + " by quick");
  }
}

TEST_F(QuickCheck, ALookAlikesNodeOutranksTheLibraryItShips) {
  system.loaded_libraries = {"libcuda.so.1"};
  EXPECT_EQ(verdict(), "nvidia by quick");
  add_files({"dev/xpuctrl"});
  EXPECT_EQ(verdict(), "kunlunxin by quick");
}

TEST_F(QuickCheck, NeedsACardBesideTheControlNode) {
  add_files({"dev/nvidiactl", "dev/nvidia-uvm"});
  std::filesystem::create_symlink("gone", root.path() / "dev/nvidia0");
  EXPECT_EQ(verdict(), "cpu by default");
  add_files({"dev/nvidia5"});
  EXPECT_EQ(verdict(), "nvidia by quick");
}

TEST_F(QuickCheck, TakesSysAloneForNoEvidence) {
  root.write("sys/bus/pci/devices/0000:01:00.0/vendor", "0x10de\n");
  root.write("sys/class/drm/renderD128/device/vendor", "0x1002\n");
  root.write("sys/class/drm/renderD129/device/vendor", "0x8086\n");
  add_files({"usr/lib64/libze_intel_gpu.so.1"});
  EXPECT_EQ(verdict(), "cpu by default");
}

TEST_F(QuickCheck, NeedsTheMakerBehindASharedNode) {
  add_files({"dev/kfd"});
  root.write("sys/class/drm/card0/device/vendor", "0x1d94\n");
  EXPECT_THAT(result(detect(), quick, "amd"), HasSubstr("no PCI vendor 0x1002 behind /dev/kfd"));
  root.write("sys/class/drm/card1/device/vendor", "0x1002\n");
  EXPECT_EQ(verdict(), "amd by quick");
}

TEST_F(QuickCheck, JudgesARenderNodeByItsOwnDeviceAndDriver) {
  root.write("sys/class/drm/renderD128/device/vendor", "0x8086\n");
  root.write("sys/class/drm/renderD129/device/vendor", "0x1af4\n");
  add_files({"dev/dri/renderD129"});
  EXPECT_THAT(result(detect(), quick, "intel"), HasSubstr("no PCI vendor 0x8086"));
  add_files({"dev/dri/renderD128"});
  EXPECT_THAT(result(detect(), quick, "intel"), HasSubstr("no driver for /dev/dri/renderD*"));
  add_files({"usr/lib/x86_64-linux-gnu/libze_intel_gpu.so.1"});
  EXPECT_EQ(verdict(), "intel by quick");
}

}  // namespace
}  // namespace gems::test
