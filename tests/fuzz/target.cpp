#include "tests/fuzz/target.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "gems/error.h"
#include "gems/log.h"
#include "runtime/core/escape.h"
#include "runtime/core/file.h"
#include "runtime/device/system.h"

namespace gems::fuzz {
namespace {

namespace fs = std::filesystem;

const fs::path& scratch_folder() {
  static const struct Folder {
    fs::path path;
    Folder() {
      std::string name = fs::temp_directory_path() / "gems-fuzz-XXXXXX";
      require(mkdtemp(name.data()) != nullptr, "a temporary folder can be made");
      path = name;
    }
    ~Folder() {
      std::error_code ignored;
      fs::remove_all(path, ignored);
    }
  } folder;
  return folder.path;
}

}  // namespace

Target::Target(std::string_view name, Run run, Inputs (*samples)(), Inputs (*others)())
    : name(name), run(run), samples(samples), others(others) {
  targets().push_back(this);
}

bool Target::accepts(std::string_view input) const {
  // With no byte to spare, so that AddressSanitizer sees a read past its end.
  const std::vector<char> copy(input.begin(), input.end());
  try {
    return run({copy.data(), copy.size()});
  } catch (const Error& error) {
    if (error.code() == ErrorCode::internal) throw;
    require(*error.what() != '\0', "a refusal has a message");
    return false;
  }
}

Inputs Target::seeds() const {
  Inputs all = samples();
  if (others) std::ranges::move(others(), std::back_inserter(all));
  return all;
}

std::vector<const Target*>& targets() {
  static std::vector<const Target*> all;
  return all;
}

void isolate() {
  std::vector<std::string> ours;
  for (char* const* entry = environ; *entry; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("GEMS_")) ours.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : ours) unsetenv(name.c_str());
  setenv("GEMS_VENDOR", "cpu", 1);
  setenv("GEMS_CACHE_DIR", (scratch_folder() / "cache").c_str(), 1);
  setenv("GEMS_JIT", "off", 1);
  setenv("GEMS_LOG", "debug", 1);
  set_log_sink([](LogLevel, std::string_view message) {
    require(printable(message) == message, "a logged message is one line of UTF-8");
  });
}

void require(bool holds, std::string_view promise) {
  if (!holds) throw std::logic_error("It does not hold that " + std::string(promise) + ".");
}

fs::path scratch_file(std::string_view name, std::string_view bytes) {
  fs::path file = scratch_folder() / name;
  fs::remove(file);  // Some file systems write a file to disk when it is truncated.
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

Inputs files_like(std::string_view pattern) {
  Inputs contents;
  for (const fs::path& file : find_files(".", pattern)) contents.push_back(read_file(file));
  require(!contents.empty(), "some file is like " + std::string(pattern));
  return contents;
}

}  // namespace gems::fuzz
