#pragma once

#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace gems::fuzz {

/// Changes a text by words and lines, so that it often still parses. Changing bytes, as libFuzzer
/// does, seldom gets a kernel past MLIR's parser and into our passes.
class Mutator {
 public:
  /// It learns its words from the seeds.
  explicit Mutator(const std::vector<std::string>& seeds);

  std::string mutated(std::string_view text, std::minstd_rand& random) const;

 private:
  std::string with_other_word(std::string_view text, std::minstd_rand& random) const;

  /// A word gives way only to one of its kind: a number, a type, an operation of one dialect.
  std::map<std::string, std::vector<std::string>> words_by_kind_;
  std::vector<std::string> lines_;
};

}  // namespace gems::fuzz
