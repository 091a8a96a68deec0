#include "runtime/kernel/launcher.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <unordered_map>

#include "runtime/core/error.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/settings.h"
#include "runtime/core/shape.h"
#include "runtime/core/stats.h"
#include "runtime/kernel/bundle/recording.h"
#include "runtime/kernel/kernel_cache.h"
#include "runtime/kernel/language/trace.h"
#include "runtime/kernel/launch_plan.h"
#include "runtime/kernel/prepared.h"
#include "runtime/kernel/toolchain.h"

namespace gems::tl {
namespace {

std::string_view key_of(const detail::Binding& binding) {
  return {reinterpret_cast<const char*>(binding.key.data()), binding.key.size()};
}

struct KeyHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view key) const { return XXH3_64bits(key.data(), key.size()); }
};

/// One thread's way from a specialisation to its kernel. It does not keep kernels loaded.
using Shortcuts =
    std::unordered_map<std::string, std::weak_ptr<const LoadedKernel>, KeyHash, std::equal_to<>>;

/// Adds what else the traced text and its code depend on.
void complete_key(detail::Binding& binding, const detail::Definition& kernel, const Target& target,
                  const Settings& now) {
  struct Rest {
    void (*body)();
    const VendorRecord* vendor;
    const void* arch;  // A device keeps each of its archs at one address.
    int device;
    Capabilities capabilities;
    std::uint8_t modes;
  };
  const std::uint8_t modes =
      (kernel.overlap == Overlap::lanewise ? 1 : 0) | (now.check_bounds ? 2 : 0);
  binding.add_constant(Rest{kernel.body, target.vendor, target.arch.begin(), target.index,
                            target.capabilities, modes});
  // A recording must also hear of the kernels that this thread has used before.
  if (!now.workload.empty()) binding.add_constant(&now);
}

/// A bundle's maker can plan a built-in operator's call again, but knows of no other launch.
enum class From : std::uint8_t { an_operator, elsewhere };

/// What a recording, if there is one, must hear of a launch.
std::optional<KernelForms> forms_of(const detail::Definition& kernel,
                                    const detail::Binding& binding, From from) {
  if (!is_recording_workload() || (from == From::an_operator && !kernel.builtin.empty())) return {};
  return KernelForms(kernel, binding);
}

/// The kernel for a binding, whose key this completes. If this thread has not used it yet, `write`
/// gives its text, and `forms` is as for `load_and_record`.
std::shared_ptr<const LoadedKernel> kernel_for(const detail::Definition& kernel,
                                               detail::Binding& binding, const Target& target,
                                               const auto& write, const auto& forms) {
  const Settings& now = settings();
  complete_key(binding, kernel, target, now);
  auto& shortcuts = per_thread<Shortcuts>();
  if (const auto shortcut = shortcuts.find(key_of(binding)); shortcut != shortcuts.end()) {
    if (auto loaded = shortcut->second.lock()) {
      count_memory_cache_hit();
      return loaded;
    }
  }
  auto loaded =
      load_and_record([&] { return load_kernel(write(), now.check_bounds, target); }, forms);
  if (shortcuts.size() >= 2 * now.max_loaded_kernels) shortcuts.clear();
  shortcuts[std::string(key_of(binding))] = loaded;
  return loaded;
}

std::shared_ptr<const LoadedKernel> kernel_for(const detail::Definition& kernel,
                                               detail::Binding& binding, const Target& target,
                                               From from) {
  return kernel_for(
      kernel, binding, target, [&] { return Trace::record(kernel, binding, target); },
      [&] { return forms_of(kernel, binding, from); });
}

void check_indices(const detail::Definition& kernel, const detail::Binding& binding,
                   const Target& target) {
  if (!binding.needs_int64 || target.capabilities.int64) return;
  fail(ErrorCode::invalid_argument, "[{}] An index does not fit 32 bits, and {} has no int64.",
       kernel.name, target.device_id());
}

Device device_of(const detail::Definition& kernel, const detail::Binding& binding) {
  if (binding.tensors.empty()) return default_device();
  const Device device = binding.tensors[0]->device();
  for (const Tensor* tensor : binding.tensors) {
    if (tensor->device() == device) continue;
    fail(ErrorCode::invalid_argument, "[{}] The tensors are on different devices.", kernel.name);
  }
  return device;
}

}  // namespace

Tensor Launcher::temporary(const Dims& shape, DType type) const {
  if (plan_) return plan_->temporary(shape, type);
  if (!traces_) return Tensor::empty(shape, type, device_);
  // Which kernels are launched may depend on whether two views coincide.
  static thread_local std::uint8_t count = 0;
  return at_made_up_address(Tensor::placeholder(shape, type), kFirstSparePlace + count++);
}

void Launcher::submit(const detail::Definition& kernel, const Grid& grid,
                      detail::Binding& binding) const {
  check_indices(kernel, binding, target_);
  if (traces_) {
    traces_->push_back(Trace::record(kernel, binding, target_));
    return;
  }
  for (const Tensor* tensor : binding.tensors) {
    check_has_memory(kernel.name, *tensor);
    if (tensor->device() == device_) continue;
    fail(ErrorCode::invalid_argument, "[{}] A tensor is on {}, and the call on {}.", kernel.name,
         tensor->device().id(), device_.id());
  }
  if (plan_) {
    plan_->add(Trace::record(kernel, binding, target_),
               forms_of(kernel, binding, From::an_operator), grid, binding.values);
    return;
  }
  const auto loaded = kernel_for(kernel, binding, target_, From::an_operator);
  // Whoever launches may bring tensors of its own, and drop them before the stream is done.
  if (!record_) {
    launch_on_current_stream(loaded, grid, binding.values, binding.tensors);
    return;
  }
  loaded->launch(grid, binding.values, binding.tensors);
  // A repetition has only addresses, and no bounds.
  record_->is_repeatable = record_->launches++ == 0 && !loaded->checks_bounds;
  record_->kernel = loaded;
  record_->grid = grid;
  record_->values = binding.values;
}

void Launcher::launch(std::string_view ttir, const Grid& grid,
                      const std::vector<Argument>& arguments) const {
  if (traces_) {
    check_types(ttir, target_);
    traces_->push_back({std::string(ttir)});
    return;
  }
  if (plan_) {
    plan_->add_unrepeatable({std::string(ttir)}, KernelForms(ttir));
    return;
  }
  detail::Binding binding;
  binding.add_constant(XXH3_128bits(ttir.data(), ttir.size()));
  const auto loaded = kernel_for(
      {}, binding, target_, [&] { return KernelText{std::string(ttir)}; },
      [&] { return KernelForms(ttir); });
  if (!record_) {
    launch_on_current_stream(loaded, grid, arguments);
    return;
  }
  loaded->launch(grid, arguments);
  ++record_->launches;
  record_->is_repeatable = false;  // Its promises must be checked each time.
}

void detail::launch(const Definition& kernel, const Grid& grid, Binding& binding) {
  for (const Tensor* tensor : binding.tensors) check_has_memory(kernel.name, *tensor);
  const Target& target = Target::of(device_of(kernel, binding));
  check_indices(kernel, binding, target);
  launch_on_current_stream(kernel_for(kernel, binding, target, From::elsewhere), grid,
                           binding.values, binding.tensors);
}

PreparedLaunch detail::prepare(const Definition& kernel, const Grid& grid, const Binding& binding) {
  std::vector<Tensor> tensors;
  for (const Tensor* tensor : binding.tensors) tensors.push_back(*tensor);
  const Device device = device_among(kernel.name, tensors);
  const Target& target = Target::of(device);
  check_indices(kernel, binding, target);
  const auto load = [&] {
    return prepare_kernel(Trace::record(kernel, binding, target), device, grid, binding.values,
                          std::move(tensors));
  };
  return load_and_record(load, [&] { return forms_of(kernel, binding, From::elsewhere); });
}

std::string detail::trace(const Definition& kernel, const Binding& binding) {
  return Trace::record(kernel, binding, Target::of(device_of(kernel, binding))).ttir;
}

}  // namespace gems::tl
