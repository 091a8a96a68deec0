// What only the OpenCL driver does. It runs on Intel's runtime for CPUs, under layer.cpp.

#include <dlfcn.h>

#include <future>

#include "gems/devices.h"
#include "gems/kernel.h"
#include "gems/tl/shapes.h"
#include "runtime/device/device_state.h"
#include "tests/gpu/conformance/devices.h"
#include "tests/support/spirv.h"
#include "vendors/opencl/api.h"

namespace gems::test {
namespace {

using namespace vendors::opencl;
using testing::HasSubstr;

Device real_device() { return Device::open("opencl,0,0"); }
Device svm_only() { return Device::open("opencl,2,0"); }

/// What a host calls that uses OpenCL itself.
struct HostApi : Api {
  GEMS_REQUIRED(clCreateUserEvent);     // NOLINT(readability-identifier-naming)
  GEMS_REQUIRED(clFinish);              // NOLINT(readability-identifier-naming)
  GEMS_REQUIRED(clSetUserEventStatus);  // NOLINT(readability-identifier-naming)
};

const HostApi& cl() {
  static const HostApi api{{{dlopen("libOpenCL.so.1", RTLD_NOW)}}};
  return api;
}

cl_device_id id_of(Device device) { return std::bit_cast<cl_device_id>(device.native_handle()); }

cl_context context_of(Device device) {
  const Stream stream(device);
  return value_of<cl_context>(cl().clGetCommandQueueInfo,
                              static_cast<cl_command_queue>(stream.native_handle()),
                              CL_QUEUE_CONTEXT);
}

auto hosts_queue(Device device, cl_context context, cl_command_queue_properties properties = 0) {
  return own(create(cl().clCreateCommandQueue, context, id_of(device), properties),
             cl().clReleaseCommandQueue);
}

/// Holds up what is queued after it, until it ends.
class Gate {
 public:
  explicit Gate(const Stream& stream)
      : event_(create(cl().clCreateUserEvent, context_of(stream.device()))) {
    call(cl().clEnqueueBarrierWithWaitList, static_cast<cl_command_queue>(stream.native_handle()),
         1, &event_, nullptr);
  }
  void end() const { call(cl().clSetUserEventStatus, event_, CL_COMPLETE); }

 private:
  cl_event event_;
};

[[noreturn]] void exit_after_listing() {
  devices();
  std::exit(0);
}

TEST(OpenClDeathTest, WarnsOfAPlatformThatFails) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_after_listing(), testing::ExitedWithCode(0),
              "platform 1 is left out: clGetDeviceIDs gave CL_OUT_OF_RESOURCES");
}

TEST(OpenCl, ListsTheDevicesOfEachPlatform) {
  std::vector<std::string> lines;
  for (const Platform& platform : platforms()) {
    if (platform.api != "opencl") continue;
    for (const Device device : platform.devices) {
      const DeviceParameters& has = device.parameters();
      lines.push_back(fmt::format("{} {} {}: {} {} fp64={}", device.id(), device.shortcut(),
                                  platform.name, to_string(has.type), has.arch,
                                  has.capabilities.fp64));
    }
  }
  EXPECT_THAT(lines,
              testing::ElementsAre("opencl:0 opencl,0,0 Intel(R) OpenCL: cpu simd32 fp64=true",
                                   "opencl:1 opencl,2,0 Lesser devices: gpu simd1 fp64=false",
                                   "opencl:2 opencl,2,1 Lesser devices: gpu simd1 fp64=true",
                                   "opencl:3 opencl,2,2 Lesser devices: gpu simd1 fp64=true"));
  EXPECT_EQ(text_of(cl().clGetDeviceInfo, id_of(svm_only()), CL_DEVICE_NAME), "SVM only");
  EXPECT_EQ(svm_only().parameters().memory, 256U << 20);
}

TEST(OpenCl, TakesTheSubGroupSizeThatIsAskedForWhereItIsOffered) {
  for (const int size : {1, 8, 16, 32, 64}) {
    const ScopedEnv wanted("GEMS_SUB_GROUP", std::to_string(size));
    EXPECT_EQ(real_device().arch(), "simd" + std::to_string(size));
    EXPECT_EQ(real_device().parameters().warp_size, size);
    EXPECT_EQ(svm_only().arch(), "simd1");
  }
}

[[noreturn]] void exit_after_asking_lesser_devices_for_sub_groups() {
  setenv("TEST_OPENCL_HIDE_REAL", "1", 1);
  const ScopedEnv wanted("GEMS_SUB_GROUP", "16");
  const auto refusal =
      Fails(ErrorCode::bad_setting,
            "GEMS_SUB_GROUP is '16', but on these OpenCL devices must be one of 1.");
  std::exit(testing::Value([] { Device::open("opencl"); }, refusal) ? 0 : 1);
}

TEST(OpenClDeathTest, RefusesASubGroupSizeThatNoDeviceOffers) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_after_asking_lesser_devices_for_sub_groups(), testing::ExitedWithCode(0), "");
}

TEST(OpenCl, SaysWhyADeviceCannotRunKernels) {
  const Device no_spirv = Device::open("opencl,2,1");
  EXPECT_EQ(download(upload({1, 2}, no_spirv)), (Numbers{1, 2}));
  EXPECT_THAT(
      [&] { run_spirv(no_spirv, spirv_of(kStoresValue)); },
      Fails(ErrorCode::unavailable,
            "opencl:2 failed: it cannot run kernels, since its OpenCL driver takes no SPIR-V."));
  EXPECT_THAT([] { upload({1}, Device::open("opencl,2,2")); },
              Fails(ErrorCode::unavailable, "neither 64-bit shared virtual memory nor"));
}

TEST(OpenCl, RunsSpirvOrSaysWhatIsWrongWithIt) {
  const std::string good = spirv_of(kStoresValue);
  for (const Device device : {real_device(), svm_only()}) {
    EXPECT_EQ(run_spirv(device, good), 7);
    EXPECT_THAT([&] { run_spirv(device, spirv_of(kCallsNowhere)); },
                testing::AllOf(Fails(ErrorCode::compile_failed, "Its build log:\n"),
                               Fails(ErrorCode::compile_failed, "nowhere")));
    EXPECT_THAT([&] { run_spirv(device, "This is no SPIR-V at all"); },
                Fails(ErrorCode::compile_failed, "The device takes SPIR-V_1.0"));
    EXPECT_THAT([&] { run_spirv(device, good, 32, "other"); },
                Fails(ErrorCode::unavailable, "clCreateKernel gave CL_INVALID_KERNEL_NAME"));
    EXPECT_THAT([&] { run_spirv(device, good, 1 << 20); },
                Fails(ErrorCode::compile_failed, "k needs work-groups of 1048576, and the device"));
  }
}

TEST(OpenCl, NamesTheLimitOfOneAllocation) {
  const CapturedLog log;
  Tensor::empty({64 << 20}, DType::u8, svm_only());
  EXPECT_THAT([] { Tensor::empty({65 << 20}, DType::u8, svm_only()); },
              Fails(ErrorCode::out_of_memory, "no memory for 65.0 MiB"));
  EXPECT_THAT(log.messages(), testing::Contains(HasSubstr("at most 64.0 MiB in one piece")));
}

void pick_first(const tl::Ptr& x) {
  const tl::Value row = tl::load(x + tl::arange(8192));
  tl::store(x + tl::arange(2), tl::gather(row, tl::arange(2), 0));
}

TEST(OpenCl, RefusesAKernelThatFitsItsArchButNotThisDevice) {
  const Tensor x = Tensor::empty({8192}, DType::i64, svm_only());
  EXPECT_THAT([&] { tl::Kernel("pick_first", pick_first).launch({1}, x); },
              Fails(ErrorCode::compile_failed,
                    "needs 65536 bytes of shared memory, and a work-group on opencl:1 has 32768. "
                    "Lower the block size."));
}

TEST(OpenCl, WorksOnAQueueThatTheHostMadeAndThenDestroys) {
  const Device device = real_device();
  {
    const auto queue = hosts_queue(device, context_of(device));
    const Stream stream = Stream::from_native(device, queue.get());
    const Tensor tensor = upload({1, 2}, device);
    const Gate gate(stream);
    Numbers result(2);
    stream.copy(view_of(result), tensor);
    const Event event = stream.record();
    EXPECT_FALSE(event.is_reached());
    EXPECT_EQ(result, Numbers(2));
    gate.end();
    event.synchronize();
    EXPECT_EQ(result, (Numbers{1, 2}));
    EXPECT_THAT([&] { event.seconds_since(event); }, Invalid("without CL_QUEUE_PROFILING_ENABLE"));
  }
  empty_cache(device);
  EXPECT_EQ(download(upload({3}, device)), Numbers{3});
}

TEST(OpenCl, RefusesAQueueThatCannotBeAStream) {
  const Device device = real_device();
  const auto refuses = [&](const std::shared_ptr<_cl_command_queue>& queue, const char* text) {
    EXPECT_THAT([&] { Stream::from_native(device, queue.get()).synchronize(); }, Invalid(text));
  };
  refuses(hosts_queue(svm_only(), context_of(svm_only())), "of another context");
  refuses(hosts_queue(device, context_of(device), CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
          "runs out of order");
}

TEST(OpenCl, FreesMemoryOnlyAfterTheWorkThatUsesIt) {
  for (const Device device : {real_device(), svm_only()}) {
    const Stream stream(device);
    const StreamScope scope(stream);
    Numbers result(1 << 20);
    std::optional tensor = upload(counting(result.size()), device);
    const Gate gate(stream);
    stream.copy(view_of(result), *tensor);
    tensor.reset();
    auto freeing = std::async(std::launch::async, [&] { empty_cache(device); });
    EXPECT_EQ(freeing.wait_for(std::chrono::milliseconds(100)), std::future_status::timeout);
    gate.end();
    freeing.get();
    EXPECT_EQ(result, counting(result.size()));
  }
}

[[noreturn]] void exit_after_a_copy_fails() {
  const auto failure = Fails(ErrorCode::unavailable,
                             "opencl:1 failed: queued work has ended with CL_OUT_OF_RESOURCES");
  const auto use = [] { upload({1}, svm_only()); };
  setenv("TEST_OPENCL_FAIL_COPY", "1", 1);
  const bool is_reported = testing::Value(use, failure);
  unsetenv("TEST_OPENCL_FAIL_COPY");
  const bool others_work = download(upload({1}, real_device())) == Numbers{1};
  std::exit(is_reported && testing::Value(use, failure) && others_work ? 0 : 1);
}

TEST(OpenClDeathTest, ReportsWorkThatFailsFromThenOn) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_after_a_copy_fails(), testing::ExitedWithCode(0), "");
}

[[noreturn]] void exit_after_a_query_fails() {
  const Device device = real_device();
  const Tensor from = upload({1}, device);
  const std::array streams{Stream(device), Stream(device)};
  const std::array to{upload({0}, device), upload({0}, device)};
  // The driver is called directly, since `empty_cache` would first ask about the queues again.
  const DeviceState& state = DeviceState::of(device);
  void* memory = nullptr;
  state.driver.table->allocate(state.driver.self, state.index, 64, &memory);
  const std::array gates{Gate(streams[0]), Gate(streams[1])};
  for (const int each : {0, 1}) streams[each].copy(to[each], from);
  for (const int each : {0, 1}) {
    gates[each].end();
    call(cl().clFinish, static_cast<cl_command_queue>(streams[each].native_handle()));
  }
  // The driver learns that one queue's work has ended, and then cannot ask the other.
  setenv("TEST_OPENCL_FAIL_QUERY", "1", 1);
  const bool is_reported =
      testing::Value([&] { streams[0].copy(to[0], from); },
                     Fails(ErrorCode::unavailable, "clGetEventInfo gave CL_OUT_OF_RESOURCES"));
  unsetenv("TEST_OPENCL_FAIL_QUERY");
  state.driver.table->release(state.driver.self, state.index, memory, 64);
  std::exit(is_reported && download(to[1]) == Numbers{1} ? 0 : 1);
}

TEST(OpenClDeathTest, FreesMemoryAfterAQueryHasFailed) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_after_a_query_fails(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace gems::test
