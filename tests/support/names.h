#pragma once

#include <string>

namespace gems::test {

/// What would end a string, a line, a format or a folder's name, if anything read it as more than
/// data. It has no space at its ends, and no capital.
inline const std::string odd_name = "../a b\"'\\\n\r) loc(\x1b%n%s{}{0}$(x)é\xff//";
/// The same in a log.
inline const std::string odd_name_shown = R"(../a b"'\\n\r) loc(\x1b%n%s{}{0}$(x)é\xff//)";
/// The same in JSON, once that is parsed.
inline const std::string odd_name_in_json = "../a b\"'\\\n\r) loc(\x1b%n%s{}{0}$(x)é\xef\xbf\xbd//";

}  // namespace gems::test
