#pragma once

#include <string>
#include <string_view>

namespace gems::compiler {

/// Makes a shared object in which every symbol is defined, or comes from SLEEF or the C library.
/// For another processor than this one, it takes on trust that those have what the code calls.
std::string link_shared_object(std::string_view object);

/// Makes one that needs no library, with lld's usual segments.
std::string link_alone(std::string_view object);

}  // namespace gems::compiler
