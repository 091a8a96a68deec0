// Numbers, lists and types as they are written on the command line. A function that returns an
// optional gives none for a text of another kind.
#pragma once

#include <optional>
#include <string_view>

#include "gems/tensor.h"

namespace gems::cli {

/// "true", "false", "1" or "0", in any case.
std::optional<bool> parse_boolean(std::string_view text);

/// "-1", "2.5e3", "inf", "nan", "true" or "false". Throws `usage` if it is out of range.
std::optional<Scalar> parse_number(std::string_view text);

/// "0", "0,2", "[0, 2]", "(8,)" or "[]".
std::optional<Dims> parse_integers(std::string_view text);

/// "f32", "float32" or "torch.float32". Throws `usage`, with the nearest name.
DType parse_element_type(std::string_view text);

/// A placeholder, from "f32[64,1024]" or "f32[]". Throws `usage`.
Tensor parse_tensor_type(std::string_view text);

}  // namespace gems::cli
