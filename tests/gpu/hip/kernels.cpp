// Modules and launches, which the executor of code objects checks and runs.

#include <utility>

#include "tests/gpu/amdgpu/executor.h"
#include "tests/gpu/cuda_like/images.h"
#include "tests/gpu/hip/library.h"

namespace gems::simulated::hip {
namespace {

struct CodeObject : Module {
  CodeObject(std::string_view image, const Device& device)
      : callers(image),
        copy(image),
        code(std::as_bytes(std::span<const char>(image_to_run(image, "hsaco"))),
             full_arch_of(device)) {}

  /// HIP makes no copy, and reads the caller's image again as it sees fit.
  void check_image() const {
    require(callers == copy, Code::invalid_value,
            "the image was freed or changed while its module was loaded");
  }

  std::string_view callers;
  std::string copy;
  amdgpu::Module code;
};

struct Kernel : Function {
  const CodeObject* object = nullptr;
  const amdgpu::Metadata* metadata = nullptr;
};

const CodeObject& object_at(const Device& device, hipModule_t handle) {
  return static_cast<const CodeObject&>(*device.modules.at(handle));
}

const Kernel& kernel_at(const Device& device, hipFunction_t handle) {
  return static_cast<const Kernel&>(*device.functions.at(handle));
}

/// Calls `body`, and turns the executor's errors into HIP's. Those of a load keep their cause.
template <class Body>
void with_executor(const Body& body) {
  using Kind = amdgpu::Error::Kind;
  try {
    body();
  } catch (const amdgpu::Error& error) {
    if (error.kind == Kind::invalid_launch) throw Refusal(Code::invalid_value, error.what());
    if (error.kind == Kind::bad_access) throw Refusal(Code::illegal_address, error.what());
    if (error.kind == Kind::fault) throw Refusal(Code::launch_failed, error.what());
    fmt::print(stderr, "The simulated HIP refuses a code object: {}\n", error.what());
    throw Refusal(error.kind == Kind::wrong_arch ? Code::no_binary : Code::invalid_image,
                  error.what());
  }
}

/// The executor checks what the hardware and the kernel's metadata rule out. HIP adds one limit.
void check_limits(const amdgpu::Metadata& kernel, const amdgpu::Launch& launch) {
  with_executor([&] { amdgpu::check_launch(kernel, launch); });
  for (const std::size_t axis : {1, 2}) {
    require(std::cmp_less_equal(launch.grid[axis], largest_grid_height()), Code::invalid_value,
            "the grid has {} groups along axis {}", launch.grid[axis], axis);
  }
}

}  // namespace
}  // namespace gems::simulated::hip

namespace amdgpu = gems::amdgpu;
using namespace gems::simulated;
using namespace gems::simulated::hip;

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return on_device(__func__, [&](Device& device) {
    check_unsafe_call();
    require(image != nullptr, Code::invalid_value, "the image is null");
    with_executor([&] {
      const std::string_view bytes(static_cast<const char*>(image), amdgpu::image_size(image));
      auto object = std::make_shared<CodeObject>(bytes, device);
      // Version 6 came with ROCm 6.3.
      require(object->code.code_object_version() <= (release() < 7 ? 5 : 6), Code::invalid_image,
              "the code object is too new");
      out(module) = static_cast<hipModule_t>(device.modules.add(std::move(object)));
    });
  });
}

hipError_t hipModuleUnload(hipModule_t module) {
  return on_device(__func__, [&](Device& device) {
    object_at(device, module).check_image();
    device.unload(module);
  });
}

hipError_t hipModuleGetFunction(hipFunction_t* handle, hipModule_t module, const char* name) {
  return on_device(__func__, [&](Device& device) {
    auto kernel = std::make_shared<Kernel>();
    kernel->module = device.modules.at(module);
    kernel->object = &object_at(device, module);
    kernel->metadata = kernel->object->code.find(name);
    require(kernel->metadata != nullptr, Code::not_found, "there is no kernel {}", name);
    out(handle) = static_cast<hipFunction_t>(device.functions.add(kernel));
  });
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute, hipFunction_t handle) {
  return on_device(__func__, [&](Device& device) {
    const amdgpu::Metadata& kernel = *kernel_at(device, handle).metadata;
    const bool is_registers = attribute == HIP_FUNC_ATTRIBUTE_NUM_REGS;
    require(is_registers || attribute == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
            Code::invalid_value, "that attribute is not simulated");
    out(value) = is_registers ? kernel.vgprs : kernel.max_group_size;
  });
}

hipError_t hipModuleLaunchKernel(hipFunction_t handle, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned group_x, unsigned group_y,
                                 unsigned group_z, unsigned lds_bytes, hipStream_t stream,
                                 void** values, void** extra) {
  return on_device(__func__, [&](Device& device) {
    const Kernel& kernel = kernel_at(device, handle);
    const amdgpu::Metadata& metadata = *kernel.metadata;
    require(extra == nullptr && (values != nullptr || metadata.arguments.empty()),
            Code::invalid_value, "the arguments are missing, or packed, which is not simulated");
    kernel.object->check_image();
    const amdgpu::Launch launch{.grid = {grid_x, grid_y, grid_z},
                                .group = {group_x, group_y, group_z},
                                .dynamic_lds_bytes = lds_bytes,
                                .arguments = amdgpu::pack_arguments(metadata, values),
                                .resolve = [&device](std::uint64_t address) -> amdgpu::Allocation {
                                  const Memory::Block block = device.memory.find(address);
                                  return {block.address, block.bytes.size(), block.bytes.data()};
                                }};
    check_limits(metadata, launch);
    device.launch(stream, kernel, [kernel, launch] {
      with_executor([&] { kernel.object->code.run(*kernel.metadata, launch); });
    });
  });
}
