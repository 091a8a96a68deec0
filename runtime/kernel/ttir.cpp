#include "gems/ttir.h"

#include <array>
#include <atomic>

#include "runtime/core/settings.h"
#include "runtime/kernel/bundle/recording.h"
#include "runtime/kernel/kernel_cache.h"
#include "runtime/kernel/prepared.h"

namespace gems {

/// The kernel without bounds checks and with them. Each is loaded when it is first needed.
class CompiledKernel::Variants {
 public:
  using Handle = std::shared_ptr<const LoadedKernel>;

  Variants(std::string_view ttir, Device device) : text_{std::string(ttir)}, device_(device) {
    name_ = load_and_record([&] { return current()->name; }, [&] { return KernelForms(ttir); });
  }
  Variants(const Variants&) = delete;
  ~Variants() {
    for (const auto& variant : loaded_) delete variant.load();
  }

  const std::string& name() const { return name_; }
  const KernelText& text() const { return text_; }
  Device device() const { return device_; }

  /// The one for the options in force.
  const Handle& current() {
    const bool check_bounds = settings().check_bounds;
    const Handle* kernel = loaded_[check_bounds ? 1 : 0].load(std::memory_order_acquire);
    return kernel ? *kernel : load(check_bounds);
  }

 private:
  // Threads that race all get the same kernel from the cache, so this needs no lock.
  [[gnu::noinline]] const Handle& load(bool check_bounds) {
    auto fresh = std::make_unique<Handle>(load_kernel(text_, check_bounds, Target::of(device_)));
    const Handle* earlier = nullptr;
    return loaded_[check_bounds ? 1 : 0].compare_exchange_strong(earlier, fresh.get())
               ? *fresh.release()
               : *earlier;
  }

  const KernelText text_;
  const Device device_;
  std::string name_;
  std::array<std::atomic<const Handle*>, 2> loaded_{};
};

CompiledKernel::CompiledKernel(std::string_view ttir, Device device)
    : variants_(std::make_shared<Variants>(ttir, device)) {}

const std::string& CompiledKernel::name() const { return variants_->name(); }

void CompiledKernel::launch(const Grid& grid, const std::vector<Argument>& arguments) const {
  launch_on_current_stream(variants_->current(), grid, arguments);
}

PreparedLaunch CompiledKernel::prepare(const Grid& grid,
                                       const std::vector<Argument>& arguments) const {
  const auto& kernel = variants_->current();
  std::vector<Tensor> tensors;
  for (const Argument& argument : arguments) {
    if (argument.tensor()) tensors.push_back(*argument.tensor());
  }
  return prepare_kernel(variants_->text(), variants_->device(), grid,
                        kernel->slots_for(arguments, /*admits_placeholders=*/true),
                        std::move(tensors), kernel);
}

std::string compile(std::string_view ttir, std::string_view target) {
  return obtain_binary({ttir}, Target::parse(target)).binary.code;
}

}  // namespace gems
