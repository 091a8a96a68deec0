// The launches that one call comes to, noted instead of made, so that they can be compiled together
// and then made again and again on any memory.
#pragma once

#include <string>
#include <vector>

#include "gems/kernel.h"
#include "runtime/kernel/background.h"

namespace gems {

class PreparedUse;

/// A tensor like `model`, which nothing may read. Those in one place start at one address, but for
/// their misalignment, and those in others lie far away.
Tensor at_made_up_address(const Tensor& model, std::size_t place, std::size_t misalignment = 0,
                          Device device = {});
/// No call has so many tensors.
inline constexpr std::size_t kFirstSparePlace = 1 << 15;

/// Planning sees stand-ins: tensors at made-up addresses, far apart. So each pointer that a kernel
/// gets tells which tensor it is a view of, however the real ones lie.
class LaunchPlan {
 public:
  /// For a call with that many tensors, on a device's target.
  LaunchPlan(const Target& target, std::size_t tensor_count);

  /// A tensor like this one and as aligned, which stands for the call's tensor of that number.
  Tensor stand_in(const Tensor& tensor, std::size_t number);

  // What a `tl::Launcher` does with a plan. `forms` is as for a `KernelOrder`.
  Tensor temporary(const Dims& shape, DType type);
  void add(KernelText text, std::optional<KernelForms> forms, const Grid& grid,
           const LoadedKernel::Slots& values);
  /// A kernel to compile, whose launch must be checked each time.
  void add_unrepeatable(KernelText text, std::optional<KernelForms> forms);

  const std::vector<Order>& orders() const { return orders_; }
  /// Equal for plans of one call that do the same.
  std::string fingerprint() const;

  /// Gets the kernels, and says whether `run` can make all of the launches. Throws as `load_kernel`
  /// and `LoadedKernel::check` do.
  bool load();
  /// Takes new memory for the temporaries, on the current stream. It must come before `run`.
  void allocate();
  /// The same, but that `use` gives the memory, and keeps the kernels.
  void allocate(PreparedUse& use);
  /// Gives that memory back.
  void release();

  /// Makes the launches on this thread. `addresses` has one for each tensor, which must agree with
  /// that of its stand-in modulo `kAlignment`.
  void run(void* const* addresses) {
    for (Step& step : steps_) {
      for (const Pointer& pointer : step.pointers) {
        step.values[pointer.slot] =
            reinterpret_cast<std::uintptr_t>(addresses[pointer.tensor]) + pointer.offset;
      }
      step.kernel->launch_checked(step.grid, step.values.data());
    }
  }

  /// The most that a traced kernel assumes of an address.
  static constexpr std::uintptr_t kAlignment = tl::detail::Binding::kDivisor;

 private:
  /// One of a kernel's arguments, which points so many bytes after a tensor's first element.
  struct Pointer {
    std::uint32_t slot;
    std::uint32_t tensor;
    std::uintptr_t offset;
  };
  struct Step {
    Grid grid;
    LoadedKernel::Slots values;
    std::shared_ptr<const LoadedKernel> kernel = {};
    std::vector<Pointer> pointers = {};
    std::vector<Pointer> into_temporaries = {};
  };

  void find_pointers(Step& step);
  void point_at_temporaries();

  const Target& target_;
  const std::size_t tensor_count_;
  /// The address of each stand-in: those of the call's tensors, and then those of temporaries.
  std::vector<std::uintptr_t> starts_;
  std::vector<Tensor> temporaries_;
  std::vector<Order> orders_;
  std::vector<Step> steps_;  ///< One for each order.
  bool is_repeatable_ = true;
};

}  // namespace gems
