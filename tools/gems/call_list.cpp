#include "tools/gems/call_list.h"

#include <sstream>

#include "runtime/core/error.h"
#include "runtime/core/text.h"
#include "runtime/core/user_text.h"

namespace gems::cli {
namespace {

/// Up to a `#`, and without the quotes that a shell would need.
std::vector<std::string> words_in(const std::string& line) {
  std::vector<std::string> words;
  std::istringstream stream(line);
  for (std::string word; stream >> word && !word.starts_with('#');) {
    std::erase_if(word, [](char c) { return c == '\'' || c == '"'; });
    words.push_back(word);
  }
  return words;
}

}  // namespace

void for_each_call_in(const std::string& file, std::string_view command, const CallVisitor& visit) {
  bool has_calls = false;
  int number = 0;
  for (const std::string& line : split(read_text(file), '\n')) {
    ++number;
    const std::vector<std::string> words = words_in(line);
    if (words.empty()) continue;
    has_calls = true;
    const std::string place = fmt::format("'{}' at line {}: ", file, number);
    try {
      visit(words, place);
    } catch (const Error& error) {
      throw Error(error.code(), place + error.what());
    }
  }
  if (!has_calls) {
    fail(ErrorCode::io, "[{}] '{}' has no calls. Write one to a line, like: softmax f32[64,1024]",
         command, file);
  }
}

}  // namespace gems::cli
