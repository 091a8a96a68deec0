// A Level Zero driver for tests, which the real loader takes from ZE_ENABLE_ALT_DRIVERS. It has two
// GPUs, and runs their kernels on the first OpenCL device.
//
// It uses the freedom that the API leaves a driver: no command runs until the host asks for an
// event behind it, and those between two barriers run last first. What the API forbids but a real
// driver need not notice ends the process, with a message.
//
// These variables are read at each call:
//   TEST_LEVEL_ZERO_LOST        every call gives ZE_RESULT_ERROR_DEVICE_LOST
//   TEST_LEVEL_ZERO_WRAP_CLOCK  a timestamp is the last before the clock wraps round
#pragma once

#include <CL/cl.h>
#include <level_zero/ze_ddi.h>

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "tests/gpu/level_zero/spirv.h"

namespace gems::test::level_zero {

void require(bool holds, const std::string& rule);

/// What a handle points to.
struct Object {
  Object();
  Object(const Object&) = delete;
  ~Object();

  /// The commands that have not run, and the objects, that refer to it.
  int users = 0;
};

/// One that two threads may not pass at once.
struct Unshared : Object {
  std::atomic<bool> is_in_call = false;
};

struct Allocation : Object {
  char* begin;
  std::size_t size;
  ze_context_handle_t context;
  ze_device_handle_t device;  ///< Null for the host's memory.
  bool is_resident = false;
};

struct Command {
  std::function<void()> run;  ///< Empty for a barrier.
  std::vector<Object*> uses;
  std::vector<ze_event_handle_t> awaited;
  ze_event_handle_t signal = nullptr;
};

struct Argument {
  std::uint64_t bits = 0;
  std::thread::id setter;
};

inline constexpr std::uint64_t kTicksPerSecond = 19'200'000;
inline constexpr std::uint32_t kTimestampBits = 36;
inline constexpr std::uint32_t kLargestGroup = 1024;

}  // namespace gems::test::level_zero

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the API's names.
struct _ze_driver_handle_t : gems::test::level_zero::Object {};
struct _ze_context_handle_t : gems::test::level_zero::Object {};

struct _ze_device_handle_t : gems::test::level_zero::Object {
  const char* name;
  ze_device_type_t type;
  std::uint32_t id;
  std::uint64_t memory;
  std::uint32_t local_memory;
  bool fp64;
  std::uint64_t resident = 0;
};

struct _ze_command_list_handle_t : gems::test::level_zero::Unshared {
  ze_context_handle_t context;
  ze_device_handle_t device;
  bool is_immediate, computes;
  std::deque<gems::test::level_zero::Command> commands;
};

struct _ze_event_pool_handle_t : gems::test::level_zero::Unshared {
  ze_context_handle_t context;
  ze_event_pool_desc_t desc;
  std::set<std::uint32_t> taken;
};

struct _ze_event_handle_t : gems::test::level_zero::Object {
  ze_event_pool_handle_t pool;
  ze_event_scope_flags_t scope;
  bool is_signalled = false;
  /// The list that is yet to signal it.
  ze_command_list_handle_t list = nullptr;
};

struct _ze_module_handle_t : gems::test::level_zero::Object {
  ze_context_handle_t context;
  ze_device_handle_t device;
  gems::test::level_zero::Spirv spirv;
  cl_program program;
  bool has_large_registers;
};

struct _ze_module_build_log_handle_t : gems::test::level_zero::Object {
  std::string text;
};

struct _ze_kernel_handle_t : gems::test::level_zero::Unshared {
  ze_module_handle_t module;
  const gems::test::level_zero::EntryPoint* entry;
  cl_kernel kernel;
  std::vector<gems::test::level_zero::Argument> arguments;
  std::array<std::size_t, 3> group{};
  ze_kernel_indirect_access_flags_t indirect = 0;
};
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace gems::test::level_zero {

/// The one that holds this address, or null.
Allocation* allocation_at(const void* address);

/// Ends the process unless the list's device may use it.
void require_reach(ze_command_list_handle_t list, const Allocation& memory);

/// Takes the last three arguments of a function zeCommandListAppend....
ze_result_t append(ze_command_list_handle_t list, Command command, ze_event_handle_t signal,
                   std::uint32_t count, const ze_event_handle_t* awaited);

template <class T>
ze_result_t destroy(T* object) {
  require(object->users == 0, "an object is destroyed while it is in use");
  delete object;
  return ZE_RESULT_SUCCESS;
}

/// Holds the driver's one lock, and checks the handles of a call.
class Call {
 public:
  explicit Call(const std::vector<Object*>& handles, const std::vector<Unshared*>& unshared);
  Call(const Call&) = delete;
  ~Call();

 private:
  std::unique_lock<std::mutex> lock_;
  std::vector<Unshared*> claimed_;
};

/// Puts `function` in a table.
template <auto function, class... Parameters>
void offer(ze_result_t (*&entry)(Parameters...)) {
  entry = [](Parameters... arguments) {
    if (std::getenv("TEST_LEVEL_ZERO_LOST")) return ZE_RESULT_ERROR_DEVICE_LOST;
    std::vector<Object*> handles;
    std::vector<Unshared*> unshared;
    [[maybe_unused]] const auto note = [&]<class T>(T argument) {
      if constexpr (std::is_convertible_v<T, Unshared*>) unshared.push_back(argument);
      if constexpr (std::is_convertible_v<T, Object*>) handles.push_back(argument);
    };
    (note(arguments), ...);
    const Call call(handles, unshared);
    return function(arguments...);
  };
}

// Each file fills its part.
void offer_devices(ze_dditable_t& table);
void offer_lists(ze_dditable_t& table);
void offer_modules(ze_dditable_t& table);

}  // namespace gems::test::level_zero
