// Runs the kernels of an AMD code object on the host, and finds the faults that a GPU would hide.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace gems::amdgpu {

/// All that goes wrong here. The message names the cause, and for a fault the thread.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    invalid_image,   ///< No sound code object.
    wrong_arch,      ///< Sound, but for another GPU.
    unsupported,     ///< It has no IR, or the IR uses what the executor does not know.
    invalid_launch,  ///< At odds with the kernel's metadata. Nothing has run.
    bad_access,      ///< Out of bounds or misaligned.
    fault,           ///< A race, a divergent barrier, shuffle or MFMA, a trap or a deadlock.
  };
  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind(kind) {}
  Kind kind;
};

struct Argument {
  std::size_t offset;
  std::size_t size;
  std::string kind;  ///< Such as "global_buffer", "by_value" or "hidden_block_count_x".
};

/// What the code object's note says of a kernel.
struct Metadata {
  std::string name;
  std::vector<Argument> arguments;  ///< Those that the caller gives, in order.
  std::vector<Argument> hidden_arguments;
  std::size_t kernarg_bytes = 0;
  std::array<std::uint32_t, 3> required_group{};  ///< Zeros if any size will do.
  std::uint32_t max_group_size = 0;
  std::uint32_t lds_bytes = 0;  ///< Static.
  std::uint32_t wavefront_size = 0;
  std::uint32_t vgprs = 0;
};

/// A run of device addresses, and the host memory that holds it.
struct Allocation {
  std::uint64_t address = 0;
  std::size_t size = 0;
  std::byte* host = nullptr;
};

struct Launch {
  std::array<std::uint32_t, 3> grid{1, 1, 1};  ///< In work-groups.
  std::array<std::uint32_t, 3> group{1, 1, 1};
  std::size_t dynamic_lds_bytes = 0;
  /// The caller's arguments, each at its offset. The executor adds the hidden ones.
  std::vector<std::byte> arguments;
  /// Gives the allocation that holds an address, or an empty one. It is asked on the thread that
  /// calls `run`, and an answer is trusted until `run` returns.
  std::function<Allocation(std::uint64_t address)> resolve;
};

/// The length of the ELF file at `image`, for an API that is given no size.
std::size_t image_size(const void* image);

/// The bytes for Launch::arguments, from one pointer for each of the kernel's `arguments`.
std::vector<std::byte> pack_arguments(const Metadata& kernel, const void* const* values);

/// Throws unless a GPU would accept this launch of this kernel.
void check_launch(const Metadata& kernel, const Launch& launch);

/// A loaded hsaco. Any number of threads may use one at a time.
class Module {
 public:
  /// Copies and checks `image`, for a device such as "gfx942" or "gfx90a:sramecc+:xnack-".
  Module(std::span<const std::byte> image, std::string_view arch);
  ~Module();

  int code_object_version() const;
  /// Null if there is no such kernel. It lives as long as the module.
  const Metadata* find(std::string_view name) const;

  /// Checks the launch and runs it to its end on this thread. The first call translates the IR.
  void run(const Metadata& kernel, const Launch& launch) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gems::amdgpu
