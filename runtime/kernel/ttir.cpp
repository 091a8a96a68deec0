#include "gems/ttir.h"

#include "runtime/kernel/kernel_cache.h"

namespace gems {
CompiledKernel::CompiledKernel(std::string_view ttir, Device device)
    : kernel_(load_kernel(ttir, Target::of(device))) {}

const std::string& CompiledKernel::name() const { return kernel_->name; }

void CompiledKernel::launch(const Grid& grid, const std::vector<Argument>& arguments) const {
  launch_on_current_stream(kernel_, grid, arguments);
}

std::string compile(std::string_view ttir, std::string_view target) {
  return obtain_binary(ttir, Target::parse(target)).binary.code;
}

}  // namespace gems
