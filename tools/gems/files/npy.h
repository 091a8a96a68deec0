// NumPy's .npy: a magic string, a version, the length of the header, the header, which is a Python
// dictionary, and the elements.
#pragma once

#include <filesystem>

#include "gems/tensor.h"

namespace gems::cli {

Tensor load_npy(const std::filesystem::path& path);

void check_npy_output(const std::filesystem::path& path, DType dtype);

/// `tensor` must be contiguous and in host memory.
void save_npy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace gems::cli
