#include "gems/ttir.h"

#include "runtime/kernel/kernel_cache.h"

namespace gems {

class CompiledKernel::Variants {
 public:
  std::shared_ptr<const LoadedKernel> kernel;
};

CompiledKernel::CompiledKernel(std::string_view ttir, Device device)
    : variants_(std::make_shared<Variants>(load_kernel(ttir, Target::of(device)))) {}

const std::string& CompiledKernel::name() const { return variants_->kernel->name; }

void CompiledKernel::launch(const Grid& grid, const std::vector<Argument>& arguments) const {
  launch_on_current_stream(variants_->kernel, grid, arguments);
}

std::string compile(std::string_view ttir, std::string_view target) {
  return obtain_binary(ttir, Target::parse(target)).binary.code;
}

}  // namespace gems
