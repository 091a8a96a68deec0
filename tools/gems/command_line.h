#pragma once

#include <string>
#include <utility>
#include <vector>

namespace gems::cli {

/// What a command that ran to its end has to say.
struct Report {
  Report(std::string text) : text(std::move(text)) {}

  std::string text;  ///< For standard output.
  /// If what it found is a failure: a message for standard error, and the exit status is 1.
  std::string failure;
};

/// Does what the words after "gems" ask for.
Report execute(std::vector<std::string> words);

}  // namespace gems::cli
