#pragma once

#include <string>

#include "gems/tensor.h"

namespace gems::cli {

/// The elements of a tensor in host memory, nested and aligned as NumPy prints them, with a final
/// newline. Of a large tensor only the edges are shown.
std::string elements_as_text(const Tensor& tensor);

/// "inf", "-inf" or "nan".
std::string name_of_non_finite(double real);

}  // namespace gems::cli
