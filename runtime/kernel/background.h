// Compiling several kernels at once, on threads that last only while there is work.
#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "runtime/core/settings.h"
#include "runtime/kernel/bundle/recording.h"
#include "runtime/kernel/kernel_text.h"
#include "runtime/kernel/loaded_kernel.h"

namespace gems {

/// A kernel that someone will need, under the options in force when it was ordered. The first
/// thread that comes to it loads it.
class KernelOrder {
 public:
  /// The target must be that of a device. A recording gets `forms`, unless the kernel is refused.
  KernelOrder(KernelText text, const Target& target, std::optional<KernelForms> forms = {});

  const std::string& ttir() const { return text_.ttir; }
  const DeviceState& device() const { return *target_.device; }

  /// Loads it, unless another thread has begun to. A failure is kept for `get`.
  void fulfil();
  /// Loads it or waits for it. Throws as `load_kernel` does.
  std::shared_ptr<const LoadedKernel> get();

 private:
  const KernelText text_;
  const Target& target_;
  const std::optional<KernelForms> forms_;
  const Settings& settings_ = settings();
  std::atomic<bool> is_taken_ = false;
  std::promise<std::shared_ptr<const LoadedKernel>> promise_;
  std::shared_future<std::shared_ptr<const LoadedKernel>> future_ = promise_.get_future();
};

using Order = std::shared_ptr<KernelOrder>;

/// Fulfils them in parallel, with this thread's help, and returns when all are done.
void fulfil_all(std::span<const Order> orders);

/// Has it fulfilled in the background, for `finish_compiling` to wait for.
void fulfil_later(Order order);

}  // namespace gems
