// What is behind a `PreparedLaunch`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gems/prepared.h"
#include "runtime/device/prepared_use.h"
#include "runtime/kernel/kernel_text.h"
#include "runtime/kernel/loaded_kernel.h"

namespace gems {

// A nested class would be exported with the outer one.
class [[gnu::visibility("hidden")]] PreparedLaunch::State {
 public:
  State(std::string name, Device device, std::vector<Tensor> tensors);
  State(const State&) = delete;
  virtual ~State() = default;

  /// There is an address for each tensor, and only an empty one's is null.
  virtual void launch(void* const* addresses) = 0;

  /// One of the tensors as if it were at `address`. It has the same owner.
  Tensor moved(std::size_t number, void* address) const;

  const std::string name;
  const Device device;
  const std::vector<Tensor> tensors;
  /// Null for a placeholder.
  const std::vector<void*> own_addresses;
  const bool has_placeholder;
  /// Only on a device that has graphs.
  std::optional<PreparedUse> lasting_use;
};

/// Where those of the tensors are that have memory; the default device if none has. Throws if they
/// are on several.
Device device_among(std::string_view operation, const std::vector<Tensor>& tensors);

/// `tensors` has one for each pointer among `slots`. `loaded`, if given, is the kernel under the
/// options in force.
PreparedLaunch prepare_kernel(KernelText text, Device device, const Grid& grid,
                              const LoadedKernel::Slots& slots, std::vector<Tensor> tensors,
                              std::shared_ptr<const LoadedKernel> loaded = nullptr);

}  // namespace gems
