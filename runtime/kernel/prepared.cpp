#include "runtime/kernel/prepared.h"

#include <algorithm>
#include <bit>

#include "runtime/core/shape.h"
#include "runtime/device/capture.h"
#include "runtime/device/device_state.h"
#include "runtime/device/queue.h"
#include "runtime/kernel/kernel_cache.h"

namespace gems {
namespace {

std::vector<void*> addresses_of(const std::vector<Tensor>& tensors) {
  std::vector<void*> addresses(tensors.size());
  std::ranges::transform(tensors, addresses.begin(), &Tensor::data);
  return addresses;
}

class PreparedKernel final : public PreparedLaunch::State {
 public:
  PreparedKernel(KernelText text, std::shared_ptr<const LoadedKernel> kernel, const Grid& grid,
                 LoadedKernel::Slots slots, std::vector<Tensor> given)
      : State(kernel->name, kernel->device.handle(), std::move(given)),
        text_(std::move(text)),
        grid_(grid),
        slots_(std::move(slots)) {
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      const KernelParameter& parameter = kernel->parameters[slot];
      if (!parameter.is_pointer) continue;
      const auto least =
          static_cast<std::int64_t>(device == Device() ? 1 : size_of(parameter.type));
      pointers_.push_back(
          {slot, static_cast<std::uintptr_t>(std::max(parameter.divisibility, least))});
    }
    if (pointers_.size() != tensors.size()) {
      fail(ErrorCode::internal, "[{}] A pointer has come without its tensor.", name);
    }
    for (const Tensor& tensor : tensors) held_.push_back(&tensor);
    adopt(std::move(kernel));
  }

  void launch(void* const* addresses) override {
    for (std::size_t i = 0; const Pointer& pointer : pointers_) {
      const auto address = reinterpret_cast<std::uintptr_t>(addresses[i++]);
      if (!pointer.admits(address)) [[unlikely]] {
        fail(ErrorCode::invalid_argument,
             "[{}] Address {} is no multiple of {}, which the kernel needs. Align the memory, or "
             "prepare the launch with a tensor that lies like it.",
             name, i, pointer.alignment);
      }
      slots_[pointer.slot] = address;
    }
    if (is_plain_ && settings_ == &settings() && !Queue::is_any_scoped()) [[likely]] {
      kernel_->launch_checked(grid_, slots_.data());
    } else {
      launch_with_care(addresses);
    }
  }

 private:
  struct Pointer {
    std::size_t slot;
    std::uintptr_t alignment;

    bool admits(std::uintptr_t address) const {
      const std::uintptr_t below = alignment - 1;
      return ((alignment & below) == 0 ? address & below : address % alignment) == 0;
    }
  };

  void adopt(std::shared_ptr<const LoadedKernel> kernel) {
    kernel->check(grid_);
    is_plain_ = !kernel->device.has_streams && !kernel->checks_bounds;
    if (lasting_use) lasting_use->keep(kernel);
    kernel_ = std::move(kernel);
    settings_ = &settings();
  }

  [[gnu::noinline]] void launch_with_care(void* const* addresses) {
    const Settings& now = settings();
    if (settings_ != &now) {
      adopt(now.check_bounds == settings_->check_bounds
                ? kernel_
                : load_kernel(text_, now.check_bounds, Target::of(device)));
    }
    if (kernel_->checks_bounds) {
      launch_with_bounds(addresses);
    } else if (lasting_use) {
      lasting_use->enter();
      kernel_->launch_checked(grid_, slots_.data());
    } else {
      launch_on_current_stream(kernel_, grid_, slots_, held_);
    }
  }

  void launch_with_bounds(void* const* addresses) {
    std::optional<PreparedUse::Scope> scope;
    if (lasting_use) scope.emplace(*lasting_use, /*is_captured=*/false);
    std::vector<Tensor> there;
    std::vector<const Tensor*> bounds;
    there.reserve(tensors.size());
    bounds.reserve(tensors.size());
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      bounds.push_back(&there.emplace_back(moved(i, addresses[i])));
    }
    launch_on_current_stream(kernel_, grid_, slots_, bounds);
  }

  const KernelText text_;
  const Grid grid_;
  LoadedKernel::Slots slots_;
  std::vector<Pointer> pointers_;
  std::vector<const Tensor*> held_;
  /// Under which the rest holds.
  const Settings* settings_ = nullptr;
  std::shared_ptr<const LoadedKernel> kernel_;
  bool is_plain_ = false;
};

}  // namespace

PreparedLaunch::State::State(std::string name, Device device, std::vector<Tensor> tensors)
    : name(std::move(name)),
      device(device),
      tensors(std::move(tensors)),
      own_addresses(addresses_of(this->tensors)),
      has_placeholder(std::ranges::any_of(this->tensors, is_placeholder)) {
  const DeviceState& state = DeviceState::of(device);
  if (has_graphs(state)) lasting_use.emplace(state, this->name, this->tensors);
}

Tensor PreparedLaunch::State::moved(std::size_t number, void* address) const {
  const Tensor& model = tensors[number];
  return Tensor::wrap(address, model.dtype(), model.shape(), model.strides(), model.owner(),
                      device);
}

PreparedLaunch::PreparedLaunch(std::unique_ptr<State> state) : state_(std::move(state)) {}
PreparedLaunch::PreparedLaunch(PreparedLaunch&& other) noexcept = default;
PreparedLaunch& PreparedLaunch::operator=(PreparedLaunch&& other) noexcept = default;
PreparedLaunch::~PreparedLaunch() = default;

inline PreparedLaunch::State& PreparedLaunch::state() const {
  if (!state_) fail(ErrorCode::usage, "[launch] This prepared launch has been moved to another.");
  return *state_;
}

const std::vector<Tensor>& PreparedLaunch::tensors() const { return state().tensors; }

void PreparedLaunch::launch() {
  State& prepared = state();
  if (prepared.has_placeholder) {
    fail(ErrorCode::invalid_argument,
         "[{}] The launch was prepared with a placeholder. Give it an address for each tensor.",
         prepared.name);
  }
  prepared.launch(prepared.own_addresses.data());
}

void PreparedLaunch::launch(std::span<void* const> addresses) {
  State& prepared = state();
  if (addresses.size() != prepared.own_addresses.size()) {
    fail(ErrorCode::usage, "[{}] The launch takes {} addresses, one for each tensor, not {}.",
         prepared.name, prepared.tensors.size(), addresses.size());
  }
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    if (addresses[i] != nullptr || prepared.tensors[i].numel() == 0) continue;
    fail(ErrorCode::invalid_argument, "[{}] Address {}, that of {}, is null.", prepared.name, i + 1,
         to_string(prepared.tensors[i]));
  }
  prepared.launch(addresses.data());
}

Device device_among(std::string_view operation, const std::vector<Tensor>& tensors) {
  std::optional<Device> found;
  for (const Tensor& tensor : tensors) {
    if (tensor.data() == nullptr && tensor.device() == Device()) continue;
    if (found && *found != tensor.device()) {
      fail(ErrorCode::invalid_argument,
           "[{}] The tensors are on {} and on {}. Move them to one device.", operation, found->id(),
           tensor.device().id());
    }
    found = tensor.device();
  }
  return found ? *found : default_device();
}

PreparedLaunch prepare_kernel(KernelText text, Device device, const Grid& grid,
                              const LoadedKernel::Slots& slots, std::vector<Tensor> tensors,
                              std::shared_ptr<const LoadedKernel> loaded) {
  if (!loaded) loaded = load_kernel(text, settings().check_bounds, Target::of(device));
  return PreparedLaunch(std::make_unique<PreparedKernel>(std::move(text), std::move(loaded), grid,
                                                         slots, std::move(tensors)));
}

}  // namespace gems
