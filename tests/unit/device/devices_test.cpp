// Listing, naming, resolving and choosing devices.

#include <dlfcn.h>

#include <sstream>
#include <thread>
#include <unordered_set>

#include "tests/unit/device/fixture.h"

namespace gems::test {
namespace {

using Devices = World;

std::string ids(const std::vector<Device>& list) {
  std::string text;
  for (const Device device : list) text += (text.empty() ? "" : " ") + device.id();
  return text;
}

std::string advice_for(Device device) {
  const auto [backend, mixed, type] = precision_advice(device);
  return backend + (mixed ? " mixed " : " plain ") + std::string(to_string(type));
}

TEST_F(Devices, AreListedByApiAndPlatform) {
  std::string tree;
  for (const auto& [api, index, name, own] : platforms()) {
    tree += api + " " + std::to_string(index) + " " + name + ": " + ids(own) + "\n";
  }
  EXPECT_EQ(tree,
            "alpha 0 Rack 0: apu:0 apu:2\nalpha 2 Rack 2: apu:1 apu:3\nbeta 0 Rack 0: beta:0\n"
            "lazy 0 Rack 0: lpu:0 lpu:1\ncpu 0 host: cpu:0\n");
  EXPECT_EQ(ids(devices()), "apu:0 apu:2 apu:1 apu:3 beta:0 lpu:0 lpu:1 cpu:0");
  EXPECT_EQ(ids({device_at(0), device_at(1), device_at(7)}), "apu:0 apu:2 cpu:0");
  EXPECT_EQ(error_of([] { device_at(8); }),
            "unavailable: [devices] There is no device number 8. They count from 0 to 7.");
  EXPECT_EQ(error_of([] { device_at(-1); }),
            "usage: [devices] There is no device number -1. They count from 0 to 7.");
  EXPECT_EQ(DeviceDetector::instance().device_count(), 4);
  EXPECT_EQ(mock::board("alpha").opens, 1);
}

TEST_F(Devices, AreFiltered) {
  EXPECT_EQ(ids(devices({.include = {"a One"}})), "apu:0 apu:2 beta:0");
  EXPECT_EQ(ids(devices({.include = {"^B.*One$", "ha (Two|Six)"}})), "apu:3 beta:0");
  EXPECT_EQ(ids(devices({.include = {"alpha"}})), "");
  EXPECT_EQ(ids(devices({.exclude = {"Alpha", "Lazy"}})), "beta:0 cpu:0");
  EXPECT_EQ(ids(devices({.include = {"a One"}, .exclude = {"Alpha"}})), "beta:0");
  EXPECT_EQ(ids(devices({.unique_only = true})), "apu:0 apu:1 apu:3 beta:0 lpu:0 cpu:0");
  EXPECT_EQ(ids(devices({.exclude_pure_parallel = true})), "apu:0 apu:2 apu:3 beta:0 lpu:0 lpu:1");
  EXPECT_EQ(ids(devices({{"Alpha"}, {"Two"}, true, true})), "apu:0");

  const std::string malformed = error_of([] { devices({.exclude = {"(Alpha"}}); });
  EXPECT_THAT(malformed,
              testing::MatchesRegex(
                  R"(usage: \[devices\] '\(Alpha' is not a regular expression: .*[^.]\.)"));
  EXPECT_EQ(error_of([] { devices({.include = {std::string(1001, '(')}}); }),
            "usage: [devices] A mask has 1001 characters, and the limit is 1000.");
}

TEST_F(Devices, AreSelectedFromOnePlatform) {
  EXPECT_EQ(ids(select_devices(1)), "apu:0");
  EXPECT_EQ(ids(select_devices(2)), "apu:0 apu:2");
  EXPECT_EQ(ids(select_devices(2, {.unique_only = true})), "apu:1 apu:3");
  EXPECT_EQ(ids(select_devices(2, {.exclude = {"One"}, .exclude_pure_parallel = true})),
            "lpu:0 lpu:1");
  EXPECT_EQ(error_of([] { select_devices(3); }),
            "unavailable: [devices] No platform has 3 that pass the filter: alpha,0 has 2; "
            "alpha,2 has 2; beta,0 has 1; lazy,0 has 2; cpu,0 has 1.");
  EXPECT_EQ(error_of([] { select_devices(0); }),
            "usage: [devices] Cannot select 0 devices. Ask for 1 or more.");
}

TEST_F(Devices, ComeBackFromTheirNamesEqualAndWithOneHash) {
  std::string shortcuts;
  std::unordered_set<Device> distinct;
  std::unordered_set<std::size_t> hashes;
  for (const Device device : devices()) {
    shortcuts += device.shortcut() + " ";
    for (const std::string& name :
         {device.id(), device.shortcut(), device.vendor() + ":" + std::to_string(device.index())}) {
      EXPECT_TRUE(Device::open(name) == device) << name;
      distinct.insert(Device::open(name));
      hashes.insert(std::hash<Device>()(Device::open(name)));
    }
  }
  EXPECT_EQ(shortcuts,
            "alpha,0,0 alpha,0,1 alpha,2,0 alpha,2,1 beta,0,0 lazy,0,0 lazy,0,1 cpu,0,0 ");
  EXPECT_EQ(distinct.size(), 8);
  EXPECT_EQ(hashes.size(), 8);
  EXPECT_TRUE(Device::open("cpu") == Device());
  EXPECT_EQ(ids({Device::open(" Alpha, 2 ,1 "), Device::open("2"), Device::open("APU")}),
            "apu:3 apu:2 apu:0");
  EXPECT_EQ(Device::open("beta").kind(), "apu");
}

TEST_F(Devices, RefuseBadNames) {
  for (const std::string name : {"", "apu:", ":0", "apu:-1", "apu:1x", "apu:0:0", "apu:4294967296",
                                 "alpha,0", "alpha,0,0,0", ",0,0", "alpha,,0", "alpha,0,-1"}) {
    EXPECT_EQ(error_of([&] { Device::open(name); }),
              "usage: '" + name +
                  "' is not a device. Write one like cpu, cuda:1, VENDOR:0, 1 or API,0,1.");
  }
  EXPECT_EQ(error_of([] { Device::open("alpa,0,0"); }),
            "usage: No vendor or device is called 'alpa'. Did you mean 'alpha'? `gems vendors` "
            "lists them.");
  EXPECT_EQ(error_of([] { Device::open("lazy,1,0"); }),
            "unavailable: [device] There is no device lazy,1,0. lazy has lazy,0,0 and lazy,0,1.");
  EXPECT_THAT(error_of([] { Device::open("apu:4"); }),
              HasSubstr("unavailable: [device] alpha has no usable device apu:4 here: it has 4 "
                        "devices, counted from 0."));
  EXPECT_THAT(error_of([] { Device::open("opencl,0,1"); }),
              HasSubstr("here: this build of Gems has no opencl driver, as it was made without "
                        "CL/cl.h, from a package."));
}

TEST_F(Devices, HaveAPrintedFormAndParameters) {
  std::ostringstream printed;
  printed << Device::open("apu:0") << ' ' << Device::open("apu:1");
  EXPECT_EQ(printed.str(), "apu:0 (Alpha One, 1.5 GiB) apu:1 (Alpha Serial, memory unknown)");

  const DeviceParameters& two = Device::open("apu:3").parameters();
  EXPECT_EQ(to_string(two.type), "gpu");
  EXPECT_EQ(two.memory, 1 << 30);
  EXPECT_EQ(two.compute_units, 12);
  EXPECT_EQ(two.warp_size, 32);
  EXPECT_EQ(two.max_work_group_size, 256);
  EXPECT_THAT(two.max_grid, ElementsAre(INT32_MAX, 65535, 64));
  EXPECT_EQ(two.local_memory, 48 << 10);
  EXPECT_EQ(two.arch, "m2");
  EXPECT_TRUE(two.capabilities == Capabilities({false, true, true}));
  EXPECT_TRUE(Device::open("beta").capabilities() == Capabilities({false, false, false}));
  EXPECT_EQ(to_string(cpu.parameters().type), "cpu");

  const ScopedEnv disabled("GEMS_DISABLE_TYPES", "bf16");
  EXPECT_TRUE(Device::open("apu:3").capabilities() == Capabilities({false, false, true}));
}

TEST_F(Devices, ThatStopAnsweringSayWhich) {
  const Device beta = Device::open("beta");
  const ScopedEnv never_seen("GEMS_PROBE_TIMEOUT_MS", "4321");
  mock::board("beta").failing = "describe_device";
  EXPECT_EQ(error_of([&] { beta.parameters(); }),
            "unavailable: [device] beta has stopped working: its driver cannot describe device 0: "
            "the fuse has blown.");
}

TEST_F(Devices, WrapNativeHandles) {
  EXPECT_EQ(ids({Device::from_native("mock", 0), Device::from_native(" Mock", 0xa2),
                 Device::from_native("mock", 0xb0)}),
            "apu:0 apu:2 beta:0");
  EXPECT_EQ(Device::open("beta").native_handle(), 0xb0);
  EXPECT_EQ(error_of([] { Device::open("apu:1").native_handle(); }),
            "unavailable: [device] apu:1 has no native handle.");
  EXPECT_EQ(
      error_of([] { Device::from_native("mock", 0xc0); }),
      "unavailable: [device] No driver knows the mock handle 0xc0. alpha: none of its devices "
      "has it. beta: none of its devices has it. lazy: none of its devices has it.");
  EXPECT_THAT(error_of([this] { Device::from_native("hip", this); }),
              HasSubstr(". amd: this build of Gems has no hip driver."));
  EXPECT_EQ(error_of([] { Device::from_native("mok", 0); }),
            "usage: [device] No driver has the API 'mok'. Did you mean 'mock'?");
}

TEST_F(Devices, AreResolved) {
  const auto resolved = [](std::string_view spec, std::string_view preference) {
    const Resolution answer = resolve_device(spec, preference);
    EXPECT_EQ(answer.resolved, answer.device.id());
    return answer.requested + " " + answer.resolved;
  };
  EXPECT_EQ(resolve_device().resolved, "cpu:0");
  EXPECT_EQ(resolved(" \t", " , "), "auto cpu:0");
  EXPECT_EQ(resolved(" AUTO\n", " Npu ,LPU,, apu"), "auto lpu:0");
  EXPECT_EQ(resolved("", "cpu,apu"), "auto cpu:0");
  EXPECT_EQ(resolved("auto", "mps"), "auto cpu:0");
  EXPECT_EQ(resolved(" APU ", "lpu"), "apu apu:0");
  EXPECT_EQ(resolved("Beta", ""), "beta beta:0");
  EXPECT_EQ(resolved("lpu:1", ""), "lpu:1 lpu:1");
  EXPECT_EQ(resolved("3", ""), "3 apu:3");
  EXPECT_EQ(resolved("alpha,0,1", ""), "alpha,0,1 apu:2");

  EXPECT_EQ(
      error_of([] { resolve_device("NPU"); }),
      "unavailable: [resolve] 'npu' is not available. ascend has no usable device npu:0 here: "
      "it needs a plug-in that brings its driver, and none is loaded. Ask for auto or cpu.");
  EXPECT_THAT(error_of([] { resolve_device("cuad"); }),
              HasSubstr("usage: No vendor or device is called 'cuad'. Did you mean 'cuda'?"));
  EXPECT_THAT(error_of([] { resolve_device("auto", "cpu,toaster"); }), HasSubstr("'toaster'"));
  EXPECT_THAT(error_of([] { resolve_device("cpu", "toaster"); }), HasSubstr("'toaster'"));
}

TEST(Resolving, FindsWhatPlugInsSupplyAndSkipsWhatIsDead) {
  if (!is_alone()) return;
  const Vendors vendors;
  mock::Board& npu = vendors.add("ascend", "npu");
  mock::Board& dml = vendors.add("windows", "dml", detected);
  mock::Board& other_dml = vendors.add("other", "dml");
  vendors.add("metal", "mps");
  npu.chips.resize(2);
  for (const std::string kind : {"npu", "dml", "mps"}) {
    EXPECT_EQ(resolve_device(kind).resolved, kind + ":0");
  }
  EXPECT_EQ(resolve_device().resolved, "npu:0");
  EXPECT_EQ(other_dml.opens, 0);

  // What the earlier tries left in its memory must not pass for an answer.
  npu.chips[0].health = mock::Health::forgetful;
  EXPECT_EQ(resolve_device().resolved, "npu:1");
  npu.chips[1].health = mock::Health::dead;
  empty_cache(Device::open("npu:1"));
  EXPECT_EQ(resolve_device().resolved, "dml:0");
  EXPECT_EQ(
      error_of([] { resolve_device("npu"); }),
      "unavailable: [resolve] 'npu' is not available. npu:0 does not give back what is written "
      "to it. npu:1 does not work: [allocate] npu:1 failed: the chip fell off the bus. Ask for "
      "auto or cpu.");
  dml.failing = "copy";
  EXPECT_EQ(resolve_device().resolved, "other:0");
  EXPECT_THAT(error_of([] { resolve_device("dml:0"); }), HasSubstr("the fuse has blown"));
  other_dml.failing = "copy";
  EXPECT_EQ(resolve_device().resolved, "mps:0");
}

TEST(Training, PrefersXpuThenCudaAndGetsAdviceForEach) {
  if (!is_alone()) return;
  const Vendors vendors;
  mock::Board& xpu = vendors.add("intel", "xpu", detected);
  vendors.add("ascend", "npu");
  mock::Board& cuda = mock::board("nvidia");  // With its built-in record.
  cuda.chips = {{.arch = "sm_75"}, {.arch = "sm_80"}, {.arch = "sm_100"}};
  ASSERT_NE(dlopen(built("mock_runtime").c_str(), RTLD_NOW), nullptr);

  EXPECT_EQ(advice_for(Device::open("xpu")), "xpu mixed f16");
  EXPECT_EQ(advice_for(Device::open("cuda:0")), "cuda mixed f16");
  EXPECT_EQ(advice_for(Device::open("cuda:1")), "cuda mixed bf16");
  EXPECT_EQ(advice_for(Device::open("cuda,0,2")), "cuda mixed bf16");
  EXPECT_EQ(advice_for(Device::open("npu")), "cpu plain f32");
  EXPECT_EQ(advice_for(Device()), "cpu plain f32");

  EXPECT_EQ(resolve_device().resolved, "cuda:0");
  EXPECT_EQ(training_device().id(), "xpu:0");
  xpu.failing = "copy";
  EXPECT_EQ(training_device().id(), "cuda:0");
  cuda.failing = "copy";
  EXPECT_EQ(training_device().id(), "cpu:0");
}

TEST_F(Devices, HaveADefaultForTheProcessAndOneForEachThread) {
  if (!is_alone()) return;
  const ScopedEnv level("GEMS_LOG", "info");
  const CapturedLog log;
  const auto on_another_thread = [] {
    std::string id;
    std::jthread([&] { id = default_device().id(); }).join();
    return id;
  };
  EXPECT_EQ(default_device().id(), "apu:0");
  EXPECT_EQ(Tensor::empty({1}, f32).device().id(), "apu:0");
  {
    const ScopedEnv bad("GEMS_DEVICE", "apu:x");
    EXPECT_THAT(error_of(default_device), HasSubstr("bad_setting: GEMS_DEVICE is bad: 'apu:x'"));
  }
  const ScopedEnv variable("GEMS_DEVICE", " 1 ");
  EXPECT_EQ(default_device().id(), "apu:1");
  set_default_device(Device::open("beta"));
  {
    const DeviceScope outer(Device::open("lpu:1"));
    {
      const DeviceScope inner(cpu);
      EXPECT_EQ(default_device().id(), "cpu:0");
      EXPECT_EQ(on_another_thread(), "beta:0");
    }
    EXPECT_EQ(Tensor::empty({1}, f32).device().id(), "lpu:1");
  }
  EXPECT_EQ(default_device().id(), "beta:0");
  EXPECT_THAT(log.messages(),
              ElementsAre("[device] The default device is apu:0 (Alpha One, 1.5 GiB).",
                          "[device] The default device is apu:1 (Alpha Serial, memory unknown).",
                          "[device] The default device is beta:0 (Beta One, 1.0 GiB).",
                          "[device] This thread's default device is lpu:1 (Lazy, 64.0 KiB).",
                          "[device] This thread's default device is " + to_string(cpu) + "."));
}

TEST_F(Devices, NeedAlignedElements) {
  const Tensor memory = Tensor::empty({8}, u8, Device::open("beta"));
  void* const odd = memory.slice(0, 1, 8).data();
  EXPECT_THAT(
      error_of([&] { Tensor::wrap(odd, f32, {1}, {1}, nullptr, memory.device()); }),
      HasSubstr("The data of f32[1] is not aligned to 4 bytes, which only the CPU allows."));
}

}  // namespace
}  // namespace gems::test
