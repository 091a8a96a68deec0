#include "gems/ttir.h"

#include "runtime/core/elements.h"
#include "runtime/core/error.h"
#include "runtime/kernel/kernel_cache.h"

namespace gems {
namespace {

/// TTIR's integers have no sign, and it keeps booleans in bytes. A kernel for a device without
/// BF16 keeps that type as bits.
bool is_stored_as(DType given, DType wanted, Device device) {
  if (given == DType::bf16 && wanted == DType::i16) return !device.capabilities().bf16;
  return size_of(wanted) == 1 ? size_of(given) == 1 : given == wanted;
}

/// Turns one argument into its slot. Each function gives "" or what is wrong.
struct Slot {
  const KernelParameter& parameter;
  std::uint64_t bits = 0;

  std::string take(const Tensor* tensor, Device device) {
    const DType wanted = parameter.type;
    if (!tensor || !is_stored_as(tensor->dtype(), wanted, device)) {
      return fmt::format("must be a tensor of {}{}", to_string(wanted),
                         tensor ? ", not " + to_string(*tensor) : "");
    }
    if (tensor->device() != device) {
      return fmt::format("is on {}, and the kernel on {}", tensor->device().id(), device.id());
    }
    if (!tensor->data() && tensor->numel() > 0) return "is a placeholder, and has no elements";
    bits = reinterpret_cast<std::uintptr_t>(tensor->data());
    return keeps_promise(static_cast<std::int64_t>(bits), "its address");
  }

  std::string take(const Scalar* number) {
    const DType wanted = parameter.type;
    if (!number || (number->dtype() == DType::f64 && !is_floating(wanted))) {
      return fmt::format("must be a number of type {}", to_string(wanted));
    }
    write_element(&bits, wanted, *number);
    if (is_floating(wanted)) return {};
    const std::int64_t value = number->to_int();
    if (read_element(&bits, wanted).to_int() != value) {
      return fmt::format("is {}, which does not fit {}", value, to_string(wanted));
    }
    return keeps_promise(value, std::to_string(value));
  }

  std::string keeps_promise(std::int64_t value, std::string_view what) const {
    if (value % parameter.divisibility == 0) return {};
    return fmt::format("has tt.divisibility = {}, but {} is no multiple of that",
                       parameter.divisibility, what);
  }
};

}  // namespace

CompiledKernel::CompiledKernel(std::string_view ttir, Device device)
    : device_(device), kernel_(load_kernel(ttir, Target::of(device))) {}

const std::string& CompiledKernel::name() const { return kernel_->name; }

void CompiledKernel::launch(const Grid& grid, const std::vector<Argument>& arguments) const {
  if (arguments.size() != kernel_->parameters.size()) {
    fail(ErrorCode::usage, "[{}] The kernel takes {} arguments, not {}.", name(),
         kernel_->parameters.size(), arguments.size());
  }
  SmallVector<std::uint64_t, 32> slots;
  for (const Argument& argument : arguments) {
    Slot slot{kernel_->parameters[slots.size()]};
    const std::string fault = slot.parameter.is_pointer ? slot.take(argument.tensor(), device_)
                                                        : slot.take(argument.number());
    if (!fault.empty()) {
      fail(ErrorCode::invalid_argument, "[{}] Argument {} {}.", name(), slots.size() + 1, fault);
    }
    slots.push_back(slot.bits);
  }
  kernel_->launch(grid, slots.data());
}

std::string compile(std::string_view ttir, std::string_view target) {
  return obtain_binary(ttir, Target::parse(target)).binary.code;
}

}  // namespace gems
