// Launches that are resolved once. `CompiledKernel::prepare`, `tl::Kernel::prepare` and
// `prepare_call` make them, and docs/tuning.md is the guide.
#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "gems/tensor.h"

namespace gems {

/// A kernel's launch or an operator's call, checked and compiled. It keeps its tensors alive and
/// its kernels loaded, and follows the options and the registry as they change.
///
/// One thread at a time may use it. Prepare one for each thread; they share their kernels.
class GEMS_API PreparedLaunch {
 public:
  /// Gems' own.
  class State;
  explicit PreparedLaunch(std::unique_ptr<State> state);

  PreparedLaunch(PreparedLaunch&& other) noexcept;
  PreparedLaunch& operator=(PreparedLaunch&& other) noexcept;
  ~PreparedLaunch();

  /// Runs it on the current stream, on the tensors that it was prepared with.
  void launch();
  /// The same on other memory of that device: an address for each of `tensors()`, where one of that
  /// type, shape and strides starts. The memory must outlive the work. For a kernel, an address
  /// that is less aligned than the code assumes is an error.
  void launch(std::span<void* const> addresses);
  void launch(std::initializer_list<void*> addresses) { launch(std::span(addresses)); }

  /// The tensors among the arguments, in the order of the parameters, and then an operator's
  /// results.
  const std::vector<Tensor>& tensors() const;

 private:
  State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace gems
