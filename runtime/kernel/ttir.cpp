#include "gems/ttir.h"

#include "runtime/kernel/kernel_cache.h"

namespace gems {
CompiledKernel::CompiledKernel(std::string_view ttir, Device device)
    : kernel_(load_kernel(ttir, Target::of(device))) {}

const std::string& CompiledKernel::name() const { return kernel_->name; }

void CompiledKernel::launch(const Grid& grid, const std::vector<Argument>& arguments) const {
  SmallVector<const Tensor*, 8> tensors;
  for (const Argument& argument : arguments) {
    if (argument.tensor()) tensors.push_back(argument.tensor());
  }
  launch_on_current_stream(kernel_, grid, kernel_->slots_for(arguments), tensors);
}

std::string compile(std::string_view ttir, std::string_view target) {
  return obtain_binary(ttir, Target::parse(target)).binary.code;
}

}  // namespace gems
