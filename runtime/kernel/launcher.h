#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gems/kernel.h"
#include "runtime/device/target.h"

namespace gems {
struct LoadedKernel;
}

namespace gems::tl {

/// What a `Launcher` has launched, so that it can be done again.
struct LaunchRecord {
  int launches = 0;
  // Of the last one:
  std::weak_ptr<const LoadedKernel> kernel;
  Grid grid;
  decltype(detail::Binding::values) values;
};

/// How an operator launches its kernels, so that the same code can also only trace them.
class Launcher {
 public:
  /// Runs kernels, and makes tensors on `device`.
  Launcher(const Target& target, Device device, LaunchRecord* record = nullptr)
      : target_(target), device_(device), record_(record) {}
  /// Adds each kernel's TTIR to `traces`, and runs nothing.
  Launcher(const Target& target, std::vector<std::string>& traces)
      : target_(target), traces_(&traces) {}

  const Target& target() const { return target_; }

  /// Memory for what one kernel hands to the next.
  Tensor temporary(const Dims& shape, DType type) const {
    return traces_ ? Tensor::placeholder(shape, type) : Tensor::empty(shape, type, device_);
  }

  /// Once this thread has launched a specialisation, it takes no lock and no heap memory.
  template <class... Parameters, class... Arguments>
  void launch(const Kernel<Parameters...>& kernel, const Grid& grid,
              const Arguments&... arguments) const {
    detail::Binding binding;
    kernel.bind(binding, arguments...);
    submit(kernel.definition_, grid, binding);
  }

  void submit(const detail::Definition& kernel, const Grid& grid, detail::Binding& binding) const;

 private:
  const Target& target_;
  Device device_;
  LaunchRecord* record_ = nullptr;
  std::vector<std::string>* traces_ = nullptr;
};

}  // namespace gems::tl
