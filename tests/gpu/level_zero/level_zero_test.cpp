// What only the Level Zero driver does, and that the test driver and the validation layer object.

#include <dlfcn.h>

#include <bit>

#include "gems/devices.h"
#include "tests/gpu/conformance/devices.h"
#include "tests/support/spirv.h"
#include "vendors/intel/features.h"

namespace gems::test {
namespace {

using namespace vendors::intel;
using List = ze_command_list_handle_t;

Device max() { return Device::open("xpu:0"); }
Device arc() { return Device::open("xpu:1"); }

std::string newer_loader() {
  return std::filesystem::read_symlink("/proc/self/exe")
      .replace_filename("liblevel_zero_newer_loader.so");
}

const Api& ze() {
  static const Api api{{dlopen(newer_loader().c_str(), RTLD_NOW)}};
  return api;
}

ze_device_handle_t handle_of(Device device) {
  return std::bit_cast<ze_device_handle_t>(device.native_handle());
}

ze_context_handle_t context_of(Device device) {
  const Stream stream(device);
  return result_of<ze_context_handle_t>(ze().zeCommandListGetContextHandle, nullptr,
                                        static_cast<List>(stream.native_handle()));
}

List hosts_list(Device device, ze_context_handle_t context) {
  const ze_command_queue_desc_t queue{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .ordinal = 1};
  return result_of<List>(ze().zeCommandListCreateImmediate, nullptr, context, handle_of(device),
                         &queue);
}

void append_copy(List list, void* to, const void* from, std::size_t count) {
  call(ze().zeCommandListAppendMemoryCopy, list, to, from, count * sizeof(std::int32_t), nullptr, 0,
       nullptr);
}

TEST(LevelZero, ListsTheGpusWithTheirParameters) {
  std::vector<std::string> lines;
  for (const Device device : devices({.include = {"^Test"}})) {
    const DeviceParameters& has = device.parameters();
    lines.push_back(fmt::format("{} {} {} {} units={} warp={} group={} grid={} local={} fp64={}",
                                to_string(device), device.shortcut(), to_string(has.type), has.arch,
                                has.compute_units, has.warp_size, has.max_work_group_size,
                                has.max_grid[2], has.local_memory, has.capabilities.fp64));
  }
  EXPECT_THAT(lines, testing::ElementsAre(
                         "xpu:0 (Test GPU Max, 16.0 GiB) level_zero,0,0 gpu pvc units=8 warp=16 "
                         "group=1024 grid=2147483647 local=131072 fp64=true",
                         "xpu:1 (Test Arc, 1.0 GiB) level_zero,0,1 gpu dg2 units=8 warp=16 "
                         "group=1024 grid=2147483647 local=65536 fp64=false"));
}

TEST(LevelZero, TellsTheFamilyByTheDevicesId) {
  Features device = find_devices(ze()).front();
  const std::map<std::uint32_t, std::string_view> families{
      {0x0bda, "pvc"}, {0x56c0, "dg2"}, {0x7d55, "mtl"}, {0x7d51, "arl"}, {0x64a0, "lnl"},
      {0xe20b, "bmg"}, {0xb080, "ptl"}, {0x9a49, "xe"},  {0xffff, "xe"}};
  for (const auto& [id, arch] : families) {
    device.general.deviceId = id;
    EXPECT_EQ(device.arch(), arch);
  }
}

TEST(LevelZero, RunsSpirvOrSaysWhatIsWrongWithIt) {
  const std::string good = spirv_of(kStoresValue);
  EXPECT_EQ(run_spirv(max(), good), 7);
  EXPECT_EQ(run_spirv(arc(), good), 7);
  EXPECT_THAT([] { run_spirv(max(), spirv_of(kCallsNowhere)); },
              testing::AllOf(
                  Fails(ErrorCode::compile_failed, "MODULE_BUILD_FAILURE for k. Its build log:\n"),
                  Fails(ErrorCode::compile_failed, "nowhere")));
  EXPECT_THAT(
      [] {
        run_spirv(
            arc(),
            spirv_of(
                "%real = sitofp i32 %value to double\nstore double %real, ptr addrspace(1) %out"));
      },
      Fails(ErrorCode::compile_failed, "no double type"));
  EXPECT_THAT(
      [&] { run_spirv(max(), good, 32, "other"); },
      Fails(ErrorCode::unavailable, "zeKernelCreate gave ZE_RESULT_ERROR_INVALID_KERNEL_NAME"));
  EXPECT_THAT([&] { run_spirv(max(), good, 2048); },
              Fails(ErrorCode::unavailable, "INVALID_GROUP_SIZE_DIMENSION"));
}

TEST(LevelZero, BuildsAKernelThatSpillsWithMoreRegistersWhereItCan) {
  const std::string code = spirv_of(kStoresValue);
  const Device device = max();
  const ScopedEnv level("GEMS_LOG", "info");
  const auto said = [&](const char* spills, int threads) {
    const ScopedEnv spilling("TEST_SPILLS", spills);
    const CapturedLog log;
    EXPECT_EQ(run_spirv(device, code, threads), 7);
    return fmt::to_string(fmt::join(log.messages(), "\n"));
  };
  using testing::HasSubstr;
  EXPECT_THAT(said("", 512), testing::Not(HasSubstr("register")));
  EXPECT_THAT(said("yes", 512), HasSubstr("k spills 64 bytes, so it gets the large register file"));
  EXPECT_THAT(said("yes", 1024), testing::Not(HasSubstr("register")));
  EXPECT_THAT(said("anyway", 512), HasSubstr("There is no option -ze-opt-large-register-file"));
}

TEST(LevelZero, AllocatesMoreThanTheUsualLimitAndPastFourGibibytes) {
  constexpr std::int64_t kSize = std::int64_t{5} << 30;
  const Tensor large = Tensor::empty({kSize}, DType::u8, max());
  large.set({kSize - 1}, 9);
  EXPECT_EQ(large.at({kSize - 1}).to_int(), 9);
  EXPECT_EQ(large.at({kSize - 1 - (std::int64_t{4} << 30)}).to_int(), 0);
}

TEST(LevelZero, FindsADeviceFullWhenItAllocates) {
  const auto most_of_it = [] { return Tensor::empty({640 << 20}, DType::u8, arc()); };
  {
    const Tensor first = most_of_it();
    EXPECT_THAT(most_of_it, Fails(ErrorCode::out_of_memory, "no memory for 640.0 MiB on xpu:1"));
  }
  // This needs the memory that the cache has.
  EXPECT_NO_THROW(Tensor::empty({512 << 20}, DType::u8, arc()));
  EXPECT_THAT([] { Tensor::empty({1 << 30}, DType::u8, arc()); },
              Fails(ErrorCode::out_of_memory, "no memory for 1.0 GiB"));
}

TEST(LevelZero, KeepsItsPlaceAmongTheCommandsOfTheHostsList) {
  List list = hosts_list(max(), context_of(max()));
  {
    const Stream stream = Stream::from_native(max(), list);
    const Tensor from = upload({0, 0}, max());
    const Tensor to = upload({0, 0}, max());
    const Numbers input{1, 2};
    Numbers result(2);
    append_copy(list, from.data(), input.data(), 2);
    stream.copy(to, from);
    append_copy(list, result.data(), to.data(), 2);
    stream.synchronize();
    EXPECT_EQ(result, input);
  }
  call(ze().zeCommandListDestroy, list);
  empty_cache(max());
  EXPECT_EQ(download(upload({3}, max())), Numbers{3});
}

TEST(LevelZero, FreesMemoryOnlyAfterTheWorkOnTheHostsList) {
  const Stream stream = Stream::from_native(max(), hosts_list(max(), context_of(max())));
  const StreamScope scope(stream);
  Numbers result(2);
  stream.copy(view_of(result), upload({1, 2}, max()));
  EXPECT_EQ(result, Numbers(2));
  empty_cache(max());
  EXPECT_EQ(result, (Numbers{1, 2}));
}

/// Another thread may be destroying that stream.
TEST(LevelZero, FreesMemoryWithoutTouchingAStreamWhoseWorkIsDone) {
  const Stream stream(max());
  const Tensor from = upload({1, 2}, max());
  Numbers result(2);
  stream.copy(view_of(result), from);
  stream.synchronize();
  // This runs only when a later command of the list is awaited.
  Numbers witness(2);
  append_copy(static_cast<List>(stream.native_handle()), witness.data(), from.data(), 2);
  Tensor::empty({1}, DType::u8, max());
  empty_cache(max());
  EXPECT_EQ(witness, Numbers(2));
  stream.synchronize();
  EXPECT_EQ(witness, result);
}

TEST(LevelZero, TimesEventsAcrossTheWrapOfItsClock) {
  const Stream stream(max());
  const Event start = stream.record();
  {
    const ScopedEnv wrap("TEST_LEVEL_ZERO_WRAP_CLOCK", "1");
    start.synchronize();
  }
  // The whole way round is an hour.
  EXPECT_THAT(stream.record().seconds_since(start),
              testing::AllOf(testing::Gt(0), testing::Lt(600)));
}

TEST(LevelZero, SaysThatADeviceIsLostAndFreesNothingOfIt) {
  const CapturedLog log;
  std::optional tensor = upload({1}, max());
  const Event event = Stream::current(max()).record();
  const ScopedEnv lost("TEST_LEVEL_ZERO_LOST", "1");
  const auto is_lost = Fails(ErrorCode::unavailable, "DEVICE_LOST: the GPU has hung, or was reset");
  EXPECT_THAT([&] { event.synchronize(); }, is_lost);
  EXPECT_THAT([&] { download(*tensor); }, is_lost);
  tensor.reset();
  empty_cache(max());
  EXPECT_THAT(log.messages(), testing::Contains(testing::HasSubstr("could not be freed")));
}

class LevelZeroDeathTest : public testing::Test {
 protected:
  LevelZeroDeathTest() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

[[noreturn]] void exit_after_offering_bad_lists() {
  bool are_refused = true;
  {
    const TempDir vendors;
    vendors.write("newer/vendor.toml",
                  fmt::format("format = 1\nvendor = 'newer'\ndevice_name = 'newer'\n"
                              "driver = 'level_zero'\nlibrary = '{}'\n",
                              newer_loader()));
    const ScopedEnv path("GEMS_VENDOR_PATH", vendors.path());
    const Device device = Device::open("newer");
    const auto refuses = [&](List list, const char* text) {
      return testing::Value([&] { Stream::from_native(device, list).synchronize(); },
                            Invalid(text));
    };
    const ze_command_list_desc_t plain{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    List closed = nullptr;
    zeCommandListCreate(context_of(device), handle_of(device), &plain, &closed);
    Stream::from_native(device, hosts_list(device, context_of(device))).synchronize();
    are_refused = refuses(closed, "not immediate") &&
                  refuses(hosts_list(device, context_of(arc())), "of another context");
  }
  std::exit(are_refused ? 0 : 1);
}

TEST_F(LevelZeroDeathTest, ANewerLoaderLetsItRefuseAListThatCannotBeAStream) {
  EXPECT_EXIT(exit_after_offering_bad_lists(), testing::ExitedWithCode(0), "");
}

TEST_F(LevelZeroDeathTest, TheValidationLayerStopsACallThatWouldReachTheDriver) {
  const auto pass_null = [] {
    max();
    return zeKernelSetGroupSize(nullptr, 1, 1, 1);
  };
  {
    // The loader reads it once, so only the new process goes without the layer.
    const ScopedEnv without("ZE_ENABLE_VALIDATION_LAYER", "0");
    EXPECT_DEATH(pass_null(), "misused: a handle is null");
  }
  EXPECT_EQ(pass_null(), ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
}

TEST_F(LevelZeroDeathTest, TheTestDriverObjectsToMisuse) {
  const Stream stream(max());
  List list = static_cast<List>(stream.native_handle());
  const Tensor tensor = upload({1, 2}, max());
  Numbers numbers(64);
  EXPECT_DEATH(append_copy(list, numbers.data(), tensor.data(), 64), "past its allocation");
  EXPECT_DEATH(append_copy(list, numbers.data(), upload({1}, arc()).data(), 1), "another context");

  ze_context_handle_t context = context_of(max());
  append_copy(list, numbers.data(), tensor.data(), 1);
  EXPECT_DEATH(zeMemFree(context, tensor.data()), "destroyed while it is in use");
  EXPECT_DEATH(zeCommandListDestroy(list), "destroyed while it is in use");

  // With no barrier between them, this runs before the copy that it needs.
  append_copy(list, &numbers[1], numbers.data(), 1);
  stream.synchronize();
  EXPECT_EQ(numbers[0], 1);
  EXPECT_EQ(numbers[1], 0);
}

}  // namespace
}  // namespace gems::test
