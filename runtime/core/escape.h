// Names are any bytes. These make them safe to show.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gems {

/// The length of the UTF-8 character at the front of `text`, or 0 if there is none.
std::size_t character_length(std::string_view text);

/// Valid UTF-8 on one line, which a terminal only shows: control characters and bytes that are not
/// UTF-8 become escapes such as \n and \xff. A second application changes nothing.
std::string printable(std::string_view text);

/// The same for a text of several lines, which stay apart.
std::string printable_lines(std::string_view text);

/// As one word for a shell, in quotes.
std::string shell_quoted(std::string_view text);

}  // namespace gems
