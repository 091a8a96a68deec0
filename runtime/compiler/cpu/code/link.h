#pragma once

#include <string>
#include <string_view>

namespace gems::compiler {

/// Makes a shared object in which every symbol is defined, or comes from SLEEF or the C library.
std::string link_shared_object(std::string_view object);

}  // namespace gems::compiler
