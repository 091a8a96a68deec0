#include <algorithm>

#include "runtime/core/file.h"
#include "tests/fuzz/target.h"
#include "tools/gems/files/npy.h"
#include "tools/gems/files/safetensors.h"

namespace gems::fuzz {
namespace {

using namespace std::string_literals;

/// An input that starts with a brace is a header up to its first line's end, and then data. It gets
/// `magic` and the header's length, which few mutations would keep right. Any other is the file.
std::string file_from(std::string_view input, const std::string& magic, std::size_t length_bytes) {
  if (!input.starts_with('{')) return std::string(input);
  const std::uint64_t length = std::min(input.find('\n'), input.size() - 1) + 1;
  return magic + std::string(reinterpret_cast<const char*>(&length), length_bytes).append(input);
}

bool are_equal(const Tensor& a, const Tensor& b) {
  const auto bytes = [](const Tensor& tensor) {
    const Tensor dense = tensor.contiguous();
    return std::string(static_cast<const char*>(dense.data()),
                       dense.numel() * size_of(dense.dtype()));
  };
  return to_string(a) == to_string(b) && (a.numel() == 0 || bytes(a) == bytes(b));
}

bool run_npy(std::string_view input) {
  const Descriptor file = memory_file(file_from(input, "\x93NUMPY\2\0"s, 4));
  const Tensor tensor = cli::load_npy(path_of(file));
  const auto copy = scratch_file("copy.npy", "");
  cli::save_npy(copy, tensor.contiguous());
  require(are_equal(tensor, cli::load_npy(copy)), "a tensor comes back as it was saved");
  return true;
}

Inputs npy_samples() {
  Inputs samples = files_like("examples/*.npy");
  samples.emplace_back("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n0123456789ab");
  samples.emplace_back("{\"descr\": \"|b1\", \"fortran_order\": False, \"shape\": (0, 4L)}\n");
  return samples;
}

bool run_safetensors(std::string_view input) {
  const auto file = scratch_file("x.safetensors", file_from(input, "", 8));
  const auto name = input.size() % 8 == 7 ? std::nullopt : std::optional("x"s);
  const Tensor tensor = cli::load_safetensors(file, name);
  if (!name) return true;
  cli::save_safetensors(file, "added", tensor);
  require(are_equal(tensor, cli::load_safetensors(file, "added")), "a saved tensor comes back");
  require(are_equal(tensor, cli::load_safetensors(file, name)), "saving keeps the other tensors");
  return true;
}

Inputs safetensors_samples() {
  const auto saved = scratch_file("x.safetensors", "");
  cli::save_safetensors(saved, "x", cli::load_npy("examples/logits.npy"));
  return {read_file(saved), R"({"__metadata__": {"format": "pt"}, )"
                            R"("y": {"dtype": "F8_E4M3", "shape": [3], "data_offsets": [4, 7]}, )"
                            R"("x": {"dtype": "BF16", "shape": [2, 1], "data_offsets": [0, 4]}})"
                            "\n0123456"};
}

const Target npy_target("npy", run_npy, npy_samples);
const Target safetensors_target("safetensors", run_safetensors, safetensors_samples);

}  // namespace
}  // namespace gems::fuzz
