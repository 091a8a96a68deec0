// A fuzz target: one parser, its samples, and what must hold of all that it accepts.
// docs/fuzzing.md says how to run one and how to add one.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace gems::fuzz {

using Inputs = std::vector<std::string>;

/// Each one at namespace scope joins `targets()`. All run in the project's root.
struct Target {
  /// Says whether the input was accepted, or throws an `Error` to refuse it.
  using Run = bool (*)(std::string_view input);

  Target(std::string_view name, Run run, Inputs (*samples)(), Inputs (*others)() = nullptr);

  /// Throws unless the input is accepted, or refused with a message and not as our own fault.
  bool accepts(std::string_view input) const;
  /// The samples and the others.
  Inputs seeds() const;

  std::string_view name;
  Run run;
  Inputs (*samples)();  ///< All must be accepted, so that fuzzing starts past every check.
  Inputs (*others)();   ///< Further seeds, which may be refused.
};

std::vector<const Target*>& targets();

/// Keeps the process apart from the user's settings and caches, and checks what it logs.
void isolate();

/// A finding, unless it holds.
void require(bool holds, std::string_view promise);

/// Writes a file in a folder that lasts as long as the process.
std::filesystem::path scratch_file(std::string_view name, std::string_view bytes);

/// The contents of the project's files that match a shell pattern. There must be some.
Inputs files_like(std::string_view pattern);

}  // namespace gems::fuzz
