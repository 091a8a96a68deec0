// Modules and kernels, which OpenCL builds and runs.

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "tests/gpu/level_zero/objects.h"

namespace gems::test::level_zero {
namespace {

void require_success(cl_int status) {
  require(status == CL_SUCCESS, "OpenCL refuses a call, with " + std::to_string(status));
}

/// It must take any address of the process, as Intel's runtime for CPUs does.
struct OpenCl {
  OpenCl() {
    cl_platform_id platform = nullptr;
    require_success(clGetPlatformIDs(1, &platform, nullptr));
    require_success(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, 0, nullptr);
  }

  cl_device_id device = nullptr;
  cl_context context;
  cl_command_queue queue;
};

const OpenCl& opencl() {
  static const OpenCl started;
  return started;
}

constexpr std::string_view kLargeRegisters = "-ze-opt-large-register-file";

/// With TEST_SPILLS, kernels spill unless they have those. If it is "anyway", the option is
/// unknown.
std::string_view spilling() {
  const char* value = std::getenv("TEST_SPILLS");
  return value ? value : "";
}

/// Why the device's own compiler would refuse it. Empty if it would not.
std::string objection_to(const Spirv& spirv, ze_device_handle_t device, const char* options) {
  std::istringstream words(options ? options : "");
  for (std::string option; words >> option;) {
    if (option == kLargeRegisters && spilling() != "anyway") continue;
    if (option != "-ze-opt-greater-than-4GB-buffer-required" &&
        option != "-ze-fp32-correctly-rounded-divide-sqrt") {
      return "There is no option " + option;
    }
  }
  if (spirv.uses_fp64 && !device->fp64) return "The device has no double type";
  for (const auto& [name, entry] : spirv.entry_points) {
    if (entry.sub_group % 16 != 0 || entry.sub_group > 32) return "There is no such sub-group size";
  }
  return "";
}

/// Null if it fails.
cl_program build(const ze_module_desc_t& source, std::string& log) {
  cl_program program =
      clCreateProgramWithIL(opencl().context, source.pInputModule, source.inputSize, nullptr);
  if (clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS) return program;
  std::vector<char> letters(1 << 20);
  clGetProgramBuildInfo(program, opencl().device, CL_PROGRAM_BUILD_LOG, letters.size() - 1,
                        letters.data(), nullptr);
  log = letters.data();
  clReleaseProgram(program);
  return nullptr;
}

ze_result_t create_module(ze_context_handle_t context, ze_device_handle_t device,
                          const ze_module_desc_t* source, ze_module_handle_t* module,
                          ze_module_build_log_handle_t* log) {
  require(
      source->stype == ZE_STRUCTURE_TYPE_MODULE_DESC && source->format == ZE_MODULE_FORMAT_IL_SPIRV,
      "a module's description is wrong");
  const auto spirv = Spirv::read({source->pInputModule, source->inputSize});
  std::string text = spirv ? objection_to(*spirv, device, source->pBuildFlags) : "It is not SPIR-V";
  cl_program program = text.empty() ? build(*source, text) : nullptr;
  if (log) *log = new _ze_module_build_log_handle_t{{}, text};
  if (!program) return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
  const std::string_view options = source->pBuildFlags ? source->pBuildFlags : "";
  const bool has_large_registers = options.find(kLargeRegisters) != std::string_view::npos;
  *module = new _ze_module_handle_t{{}, context, device, *spirv, program, has_large_registers};
  return ZE_RESULT_SUCCESS;
}

ze_result_t destroy_module(ze_module_handle_t module) {
  clReleaseProgram(module->program);
  return destroy(module);
}

ze_result_t read_log(ze_module_build_log_handle_t log, std::size_t* size, char* to) {
  if (to) std::memcpy(to, log->text.c_str(), std::min(*size, log->text.size() + 1));
  *size = log->text.size() + 1;
  return ZE_RESULT_SUCCESS;
}

ze_result_t create_kernel(ze_module_handle_t module, const ze_kernel_desc_t* desc,
                          ze_kernel_handle_t* kernel) {
  require(desc->stype == ZE_STRUCTURE_TYPE_KERNEL_DESC, "a kernel's description is wrong");
  const auto found = module->spirv.entry_points.find(desc->pKernelName);
  if (found == module->spirv.entry_points.end()) return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
  *kernel = new _ze_kernel_handle_t{{},
                                    module,
                                    &found->second,
                                    clCreateKernel(module->program, desc->pKernelName, nullptr),
                                    std::vector<Argument>(found->second.parameters.size())};
  ++module->users;
  return ZE_RESULT_SUCCESS;
}

ze_result_t destroy_kernel(ze_kernel_handle_t kernel) {
  clReleaseKernel(kernel->kernel);
  --kernel->module->users;
  return destroy(kernel);
}

ze_result_t describe_kernel(ze_kernel_handle_t kernel, ze_kernel_properties_t* has) {
  require(has->stype == ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, "a kernel's properties have no type");
  has->spillMemSize = spilling().empty() || kernel->module->has_large_registers ? 0 : 64;
  return ZE_RESULT_SUCCESS;
}

ze_result_t set_group(ze_kernel_handle_t kernel, std::uint32_t x, std::uint32_t y,
                      std::uint32_t z) {
  const std::array<std::size_t, 3> group{x, y, z};
  const auto& required = kernel->entry->group;
  const std::size_t items = group[0] * group[1] * group[2];
  const std::size_t most = kLargestGroup / (kernel->module->has_large_registers ? 2 : 1);
  if (items == 0 || items > most || (required[0] != 0 && group != required)) {
    return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
  }
  kernel->group = group;
  return ZE_RESULT_SUCCESS;
}

ze_result_t set_indirect(ze_kernel_handle_t kernel, ze_kernel_indirect_access_flags_t flags) {
  kernel->indirect = flags;
  return ZE_RESULT_SUCCESS;
}

ze_result_t set_argument(ze_kernel_handle_t kernel, std::uint32_t index, std::size_t size,
                         const void* value) {
  if (index >= kernel->arguments.size()) return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX;
  const ParameterType type = kernel->entry->parameters[index];
  if (size != type.size) return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
  Argument argument{.setter = std::this_thread::get_id()};
  if (value) std::memcpy(&argument.bits, value, size);
  if (type.is_pointer && value && !allocation_at(std::bit_cast<void*>(argument.bits))) {
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  }
  kernel->arguments[index] = argument;
  return ZE_RESULT_SUCCESS;
}

void run(ze_kernel_handle_t kernel, const std::vector<Argument>& arguments,
         const std::array<std::size_t, 3>& group, const ze_group_count_t& grid) {
  for (cl_uint i = 0; i < arguments.size(); ++i) {
    const ParameterType type = kernel->entry->parameters[i];
    const std::uint64_t& bits = arguments[i].bits;
    require_success(type.is_pointer
                        ? clSetKernelArgSVMPointer(kernel->kernel, i, std::bit_cast<void*>(bits))
                        : clSetKernelArg(kernel->kernel, i, type.size, &bits));
  }
  const std::array items{grid.groupCountX * group[0], grid.groupCountY * group[1],
                         grid.groupCountZ * group[2]};
  require_success(clEnqueueNDRangeKernel(opencl().queue, kernel->kernel, 3, nullptr, items.data(),
                                         group.data(), 0, nullptr, nullptr));
  require_success(clFinish(opencl().queue));
}

ze_result_t append_launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                          const ze_group_count_t* grid, ze_event_handle_t signal,
                          std::uint32_t count, ze_event_handle_t* awaited) {
  const _ze_module_handle_t& module = *kernel->module;
  require(list->computes, "a kernel goes to engines that only copy");
  require(module.context == list->context && module.device == list->device,
          "a list uses a kernel of another context or device");
  require(kernel->group[0] != 0, "a kernel has no group size");
  require(!module.spirv.makes_pointers_from_integers ||
              (kernel->indirect & ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE) != 0,
          "a kernel reaches memory indirectly, and does not say so");
  Command launch{std::bind_front(run, kernel, kernel->arguments, kernel->group, *grid), {kernel}};
  for (std::size_t i = 0; i < kernel->arguments.size(); ++i) {
    const auto [bits, setter] = kernel->arguments[i];
    require(setter == std::this_thread::get_id(), "an argument is not set, or by another thread");
    if (!kernel->entry->parameters[i].is_pointer || bits == 0) continue;
    Allocation* memory = allocation_at(std::bit_cast<void*>(bits));
    require(memory != nullptr, "an argument's memory has been freed");
    require_reach(list, *memory);
    launch.uses.push_back(memory);
  }
  return append(list, std::move(launch), signal, count, awaited);
}

}  // namespace

void offer_modules(ze_dditable_t& table) {
  offer<create_module>(table.Module.pfnCreate);
  offer<destroy_module>(table.Module.pfnDestroy);
  offer<read_log>(table.ModuleBuildLog.pfnGetString);
  offer<destroy<_ze_module_build_log_handle_t>>(table.ModuleBuildLog.pfnDestroy);
  offer<create_kernel>(table.Kernel.pfnCreate);
  offer<destroy_kernel>(table.Kernel.pfnDestroy);
  offer<describe_kernel>(table.Kernel.pfnGetProperties);
  offer<set_group>(table.Kernel.pfnSetGroupSize);
  offer<set_indirect>(table.Kernel.pfnSetIndirectAccess);
  offer<set_argument>(table.Kernel.pfnSetArgumentValue);
  offer<append_launch>(table.CommandList.pfnAppendLaunchKernel);
}

}  // namespace gems::test::level_zero
