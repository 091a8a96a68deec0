// A layer for the OpenCL loader (OPENCL_LAYERS), which shows lesser devices after the real one:
//
//   platform 1  fails
//   platform 2  has kDisguises, each of which is the real device with fewer features
//
// With TEST_OPENCL_HIDE_REAL set, there is only the last. With TEST_OPENCL_FAIL_COPY, copies of
// shared virtual memory are queued, and then fail. With TEST_OPENCL_FAIL_QUERY, every second
// query of an event fails.

#include <CL/cl_layer.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <vector>

namespace {

struct Disguise {
  std::string_view name, version, extensions;
};

constexpr std::array kDisguises{
    Disguise{"SVM only", "OpenCL 2.0 test", "cl_khr_il_program"},
    Disguise{"No SPIR-V", "OpenCL 3.0 test", "cl_khr_fp64"},
    Disguise{"No flat addresses", "OpenCL 1.2 test", "cl_khr_fp64"},
};

cl_icd_dispatch next;
cl_platform_id real_platform;
cl_device_id real_device;
char broken_platform;
char lesser_platform;

const Disguise* disguise_of(cl_device_id device) {
  for (const Disguise& disguise : kDisguises) {
    if (static_cast<const void*>(&disguise) == device) return &disguise;
  }
  return nullptr;
}

cl_device_id real(cl_device_id device) { return disguise_of(device) ? real_device : device; }
cl_platform_id real(cl_platform_id /*any*/) { return real_platform; }
template <class T>
T real(T other) {
  return other;
}

/// Has a function of the runtime see the real handles.
template <auto function, class Result, class... Parameters>
void unmask(Result (*&entry)(Parameters...)) {
  entry = [](Parameters... arguments) { return (next.*function)(real(arguments)...); };
}

/// Where a query wants its answer.
struct Reply {
  cl_int bytes(const void* data, std::size_t count) const {
    if (size) *size = count;
    if (to && room < count) return CL_INVALID_VALUE;
    if (to) std::memcpy(to, data, count);
    return CL_SUCCESS;
  }
  cl_int text(std::string_view literal) const { return bytes(literal.data(), literal.size() + 1); }
  cl_int number(cl_ulong value) const { return bytes(&value, sizeof value); }

  std::size_t room;
  void* to;
  std::size_t* size;
};

template <class Id>
cl_int list(const std::vector<const void*>& all, cl_uint room, Id* ids, cl_uint* count) {
  if (count) *count = all.size();
  for (cl_uint i = 0; i < std::min<cl_uint>(room, all.size()); ++i) {
    ids[i] = static_cast<Id>(const_cast<void*>(all[i]));
  }
  return CL_SUCCESS;
}

cl_int get_platforms(cl_uint room, cl_platform_id* ids, cl_uint* count) {
  next.clGetPlatformIDs(1, &real_platform, nullptr);
  next.clGetDeviceIDs(real_platform, CL_DEVICE_TYPE_ALL, 1, &real_device, nullptr);
  if (std::getenv("TEST_OPENCL_HIDE_REAL")) return list({&lesser_platform}, room, ids, count);
  return list({real_platform, &broken_platform, &lesser_platform}, room, ids, count);
}

cl_int describe_platform(cl_platform_id platform, cl_platform_info what, std::size_t room, void* to,
                         std::size_t* size) {
  if (platform != real_platform && what == CL_PLATFORM_NAME) {
    return Reply{room, to, size}.text("Lesser devices");
  }
  return next.clGetPlatformInfo(real_platform, what, room, to, size);
}

cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* ids,
                   cl_uint* count) {
  if (platform == real_platform) return next.clGetDeviceIDs(platform, type, room, ids, count);
  if (static_cast<void*>(platform) == &broken_platform) return CL_OUT_OF_RESOURCES;
  return list({kDisguises.data(), &kDisguises[1], &kDisguises[2]}, room, ids, count);
}

cl_int describe_device(cl_device_id device, cl_device_info what, std::size_t room, void* to,
                       std::size_t* size) {
  const Disguise* disguise = disguise_of(device);
  const Reply reply{room, to, size};
  switch (disguise ? what : 0) {
    case CL_DEVICE_NAME: return reply.text(disguise->name);
    case CL_DEVICE_VERSION: return reply.text(disguise->version);
    case CL_DEVICE_EXTENSIONS: return reply.text(disguise->extensions);
    case CL_DEVICE_TYPE: return reply.number(CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return reply.number(256 << 20);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return reply.number(64 << 20);
    case CL_DEVICE_LOCAL_MEM_SIZE: return reply.number(32 << 10);
    case CL_DEVICE_IL_VERSION:
      if (disguise->extensions == "cl_khr_il_program") break;
      return disguise->version < "OpenCL 2.1" ? CL_INVALID_VALUE : reply.text("");
    case CL_DEVICE_SVM_CAPABILITIES:
      if (disguise->version < "OpenCL 2.0") return CL_INVALID_VALUE;
      return reply.number(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL: return CL_INVALID_VALUE;
    default: break;
  }
  return next.clGetDeviceInfo(real(device), what, room, to, size);
}

cl_int copy(cl_command_queue queue, cl_bool block, void* to, const void* from, std::size_t bytes,
            cl_uint count, const cl_event* awaited, cl_event* done) {
  if (!std::getenv("TEST_OPENCL_FAIL_COPY")) {
    return next.clEnqueueSVMMemcpy(queue, block, to, from, bytes, count, awaited, done);
  }
  cl_context context = nullptr;
  next.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(void*), static_cast<void*>(&context),
                             nullptr);
  *done = next.clCreateUserEvent(context, nullptr);
  return next.clSetUserEventStatus(*done, CL_OUT_OF_RESOURCES);
}

cl_int describe_event(cl_event event, cl_event_info what, std::size_t room, void* to,
                      std::size_t* size) {
  static int queries = 0;
  if (std::getenv("TEST_OPENCL_FAIL_QUERY") && ++queries % 2 == 0) return CL_OUT_OF_RESOURCES;
  return next.clGetEventInfo(event, what, room, to, size);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter)
[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info what, std::size_t room, void* to,
                                                     std::size_t* size) {
  constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  if (what != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return Reply{room, to, size}.bytes(&kVersion, sizeof kVersion);
}

[[gnu::visibility("default")]] cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* target,
                                                  cl_uint* our_count,
                                                  const cl_icd_dispatch** ours) {
  static cl_icd_dispatch table;
  *our_count = std::min<cl_uint>(count, sizeof table / sizeof(void*));
  std::memcpy(&next, target, *our_count * sizeof(void*));
  table = next;
  table.clGetPlatformIDs = get_platforms;
  table.clGetPlatformInfo = describe_platform;
  table.clGetDeviceIDs = get_devices;
  table.clGetDeviceInfo = describe_device;
  table.clEnqueueSVMMemcpy = copy;
  table.clGetEventInfo = describe_event;
  // Each device of Gems has a context of its own, with the one real device.
  table.clCreateContext = [](const cl_context_properties*, cl_uint, const cl_device_id*,
                             auto notify, void* user, cl_int* status) {
    return next.clCreateContext(nullptr, 1, &real_device, notify, user, status);
  };
  table.clBuildProgram = [](cl_program program, cl_uint, const cl_device_id*, const char* options,
                            auto notify, void* user) {
    return next.clBuildProgram(program, 1, &real_device, options, notify, user);
  };
  using Table = cl_icd_dispatch;
  unmask<&Table::clGetExtensionFunctionAddressForPlatform>(
      table.clGetExtensionFunctionAddressForPlatform);
  unmask<&Table::clCreateCommandQueue>(table.clCreateCommandQueue);
  unmask<&Table::clGetProgramBuildInfo>(table.clGetProgramBuildInfo);
  unmask<&Table::clGetKernelWorkGroupInfo>(table.clGetKernelWorkGroupInfo);
  *ours = &table;
  return CL_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter)
