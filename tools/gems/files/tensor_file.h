// Tensors in files, named as on the command line: "x.npy" or "model.safetensors:NAME". Both the
// path and NAME may hold colons. What is wrong with a file is an `io` error that gives its path
// and the cause.
#pragma once

#include <string_view>

#include "gems/tensor.h"

namespace gems::cli {

/// Reads a tensor into host memory. A safetensors file that holds one tensor needs no NAME. A .npy
/// file in Fortran order gives a tensor with column-major strides.
Tensor load_tensor(std::string_view spec);

/// Throws what `save_tensor` would for a tensor of this type, as far as that is known without
/// writing. Call it before the work whose result is to be saved.
void check_output(std::string_view spec, DType dtype);

/// Writes a tensor with any strides, in one step: a failure leaves an existing file whole.
///
/// Symbolic links are followed, permissions are kept, and a read-only file is refused. In a
/// safetensors file only the tensor NAME is added or replaced; the others and the metadata stay.
/// Without a NAME the tensor is called "output", and the file must hold no other.
void save_tensor(std::string_view spec, const Tensor& tensor);

}  // namespace gems::cli
