#pragma once

#include <string>
#include <vector>

namespace gems::cli {

/// Does what the words after "gems" ask for, and returns what is to go to standard output.
std::string execute(std::vector<std::string> words);

}  // namespace gems::cli
