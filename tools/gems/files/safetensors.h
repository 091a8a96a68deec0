// The safetensors format: the length of the header, the header, which is a JSON object that gives
// each tensor's type, shape and place, and the tensors' elements, with no gaps.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "gems/tensor.h"

namespace gems::cli {

/// Reads the header and this one tensor. The others may have types that Gems lacks.
Tensor load_safetensors(const std::filesystem::path& path, const std::optional<std::string>& name);

void check_safetensors_output(const std::filesystem::path& path,
                              const std::optional<std::string>& name);

/// Adds or replaces one tensor, which must be contiguous and in host memory. Processes that save
/// to one file take turns, so that each one's tensor arrives.
void save_safetensors(const std::filesystem::path& path, const std::optional<std::string>& name,
                      const Tensor& tensor);

}  // namespace gems::cli
