// A file of calls, one to a line, as the command line would spell them.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace gems::cli {

/// `place` is like "'calls.txt' at line 3: ".
using CallVisitor =
    std::function<void(const std::vector<std::string>& words, const std::string& place)>;

/// What `visit` throws gets the call's place. Throws `io` if
/// there is no call.
void for_each_call_in(const std::string& file, std::string_view command, const CallVisitor& visit);

}  // namespace gems::cli
