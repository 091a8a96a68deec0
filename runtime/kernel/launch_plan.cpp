#include "runtime/kernel/launch_plan.h"

#include "runtime/core/shape.h"
#include "runtime/device/device_state.h"
#include "runtime/device/prepared_use.h"
#include "runtime/kernel/digest.h"

namespace gems {
namespace {

// Each stand-in lies in the middle of a region of its own, above all real memory.
constexpr std::uintptr_t kFirstRegion = std::uintptr_t{1} << 62;
constexpr std::uintptr_t kRegionSize = std::uintptr_t{1} << 46;
constexpr std::size_t kRegions = kFirstRegion / kRegionSize;

/// `kRegions` or more if it is in none.
std::size_t region_of(std::uintptr_t address) { return (address - kFirstRegion) / kRegionSize; }

}  // namespace

Tensor at_made_up_address(const Tensor& model, std::size_t place, std::size_t misalignment,
                          Device device) {
  const std::uintptr_t start =
      kFirstRegion + (place % kRegions) * kRegionSize + kRegionSize / 2 + misalignment;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing is read through it.
  return Tensor::wrap(reinterpret_cast<void*>(start), model.dtype(), model.shape(), model.strides(),
                      nullptr, device);
}

LaunchPlan::LaunchPlan(const Target& target, std::size_t tensor_count)
    : target_(target), tensor_count_(tensor_count), starts_(tensor_count) {}

Tensor LaunchPlan::stand_in(const Tensor& tensor, std::size_t number) {
  const auto misalignment = reinterpret_cast<std::uintptr_t>(tensor.data()) % kAlignment;
  Tensor made = at_made_up_address(tensor, number, misalignment, target_.device->handle());
  starts_[number] = reinterpret_cast<std::uintptr_t>(made.data());
  if (const Bytes bytes = Bytes::of(made); made.numel() > 0) {
    is_repeatable_ &= region_of(bytes.begin) == number && region_of(bytes.end) == number;
  }
  return made;
}

Tensor LaunchPlan::temporary(const Dims& shape, DType type) {
  starts_.emplace_back();
  return stand_in(temporaries_.emplace_back(Tensor::placeholder(shape, type)), starts_.size() - 1);
}

void LaunchPlan::add(KernelText text, std::optional<KernelForms> forms, const Grid& grid,
                     const LoadedKernel::Slots& values) {
  orders_.push_back(std::make_shared<KernelOrder>(std::move(text), target_, std::move(forms)));
  steps_.push_back({grid, values});
}

void LaunchPlan::add_unrepeatable(KernelText text, std::optional<KernelForms> forms) {
  add(std::move(text), std::move(forms), {}, {});
  is_repeatable_ = false;
}

std::string LaunchPlan::fingerprint() const {
  std::string all;
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const auto& [x, y, z] = steps_[i].grid;
    all += fmt::format("{} {} {} {}\n{}", x, y, z, fmt::join(steps_[i].values, " "),
                       orders_[i]->ttir());
  }
  return digest_of(all);
}

void LaunchPlan::find_pointers(Step& step) {
  for (std::uint32_t slot = 0; slot < step.values.size(); ++slot) {
    if (!step.kernel->parameters[slot].is_pointer) continue;
    const std::size_t number = region_of(step.values[slot]);
    // Whoever launches has brought a tensor of its own, which may not be there next time.
    if (number >= starts_.size()) {
      is_repeatable_ = false;
      return;
    }
    const bool is_temporary = number >= tensor_count_;
    (is_temporary ? step.into_temporaries : step.pointers)
        .push_back({slot, static_cast<std::uint32_t>(number - (is_temporary ? tensor_count_ : 0)),
                    step.values[slot] - starts_[number]});
  }
}

bool LaunchPlan::load() {
  fulfil_all(orders_);
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    Step& step = steps_[i];
    step.kernel = orders_[i]->get();
    step.kernel->check(step.grid);
    is_repeatable_ &= !step.kernel->checks_bounds;  // That takes tensors, not addresses.
    find_pointers(step);
  }
  orders_.clear();
  return is_repeatable_;
}

void LaunchPlan::release() {
  for (Tensor& each : temporaries_) each = Tensor::placeholder(each.shape(), each.dtype());
}

void LaunchPlan::allocate() {
  for (Tensor& each : temporaries_) {
    each = Tensor::empty(each.shape(), each.dtype(), target_.device->handle());
  }
  point_at_temporaries();
}

void LaunchPlan::allocate(PreparedUse& use) {
  use.shed_temporaries();
  for (std::size_t number = 0; Tensor& each : temporaries_) {
    each = use.temporary(number++, each.shape(), each.dtype());
  }
  for (const Step& step : steps_) use.keep(step.kernel);
  point_at_temporaries();
}

void LaunchPlan::point_at_temporaries() {
  for (Step& step : steps_) {
    for (const Pointer& pointer : step.into_temporaries) {
      step.values[pointer.slot] =
          reinterpret_cast<std::uintptr_t>(temporaries_[pointer.tensor].data()) + pointer.offset;
    }
  }
}

}  // namespace gems
