// Bundles, and the recorded workloads that they are made from.

#include <gems/gems.h>

#include <algorithm>

#include "runtime/core/file.h"
#include "runtime/core/text.h"
#include "runtime/kernel/bundle/format.h"
#include "runtime/registry/bundle/wish_list.h"
#include "tests/fuzz/target.h"

namespace gems::fuzz {
namespace {

/// An input that starts with a brace is an index up to its first line's end, and then code. It gets
/// its sizes and its checksum. Any other is the file.
bool run_bundle(std::string_view input) {
  const std::size_t end = std::min(input.find('\n'), input.size());
  const Bundle bundle =
      parse_bundle(input.starts_with('{') ? seal_bundle(input.substr(0, end), input.substr(end))
                                          : std::string(input),
                   "input");
  const std::string bytes = encode_bundle(bundle);
  require(encode_bundle(parse_bundle(bytes, "copy")) == bytes, "a bundle comes back as it was");
  for (const BundledKernel& kernel : bundle.kernels) {
    require(KernelBinary::decode(kernel.description.encode()).has_value(),
            "a bundle holds only what the compiler could have sent");
  }
  return true;
}

/// Each kernel of the first release's bundle by itself, with the start of its code.
Inputs bundle_samples() {
  const Bundle whole = parse_bundle(read_file("tests/bundles/format-1.gems"), "sample");
  Inputs samples;
  for (BundledKernel kernel : whole.kernels) {
    kernel.code = kernel.code.substr(0, 16);
    const std::string bytes = encode_bundle({whole.release, {kernel}, whole.plans});
    const std::size_t start = bytes.find('{');
    const std::size_t end = bytes.rfind(kernel.code);
    samples.push_back(bytes);
    samples.push_back(bytes.substr(start, end - start) + '\n' + std::string(kernel.code));
  }
  return samples;
}

/// It goes as far as `gems bundle` does before it compiles.
bool run_workload(std::string_view input) {
  WishList wishes("cpu");
  parse_workload(input, "input",
                 {.call = [&](const WantedCall& call) { wishes.add(call); },
                  .kernel =
                      [&](const KernelForms& forms) {
                        if (const KernelText* kernel = forms.for_device_with({}))
                          wishes.add(*kernel, "input");
                      }});
  return !wishes.wishes.empty();
}

Inputs workload_samples() {
  const auto file = scratch_file("workload.jsonl", "");
  const auto ones = [](const Dims& shape) {
    Tensor tensor = Tensor::empty(shape, DType::f32, Device());
    std::fill_n(static_cast<float*>(tensor.data()), tensor.numel(), 1);
    return tensor;
  };
  const Tensor x = ones({4, 8});
  const Tensor image = ones({1, 2, 4, 4});
  record_workload(file.native());
  call("add", x, 1.5);
  call("softmax", x.transpose(0, 1), 0);
  call("sum", x, Dims{0}, true);
  call("matmul", x, x.transpose(0, 1));
  call("cat", TensorList{x, x});
  call("conv2d", image, ones({2, 2, 3, 3}));
  call("max_pool2d", image, Dims{2, 2});
  KernelForms(read_file("tests/ttir/add.ttir")).record();
  record_workload("");
  return split(trim(read_file(file)), '\n');
}

const Target bundle_target("bundle", run_bundle, bundle_samples);
const Target workload_target("workload", run_workload, workload_samples);

}  // namespace
}  // namespace gems::fuzz
