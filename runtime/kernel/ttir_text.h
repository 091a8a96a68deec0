// What a kernel's text must be like before a parser gets it. libgems and gems-compiler both ask.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gems {

inline constexpr std::size_t kMaxTtirBytes = 64 << 20;

/// Why the text is refused, as the compiler would say it. Empty if it is not.
std::string fault_in_text(std::string_view ttir);

}  // namespace gems
