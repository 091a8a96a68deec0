#include "runtime/device/system.h"

#include <glob.h>
#include <link.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <set>

#include "runtime/core/fork.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/settings.h"
#include "runtime/core/text.h"
#include "runtime/device/plugin_loader.h"

namespace gems {
namespace {

namespace fs = std::filesystem;

struct Host {
  ForkSafeMutex mutex;
  std::set<std::string> attributes;
};

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> names;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* found) {
        static_cast<decltype(names)*>(found)->push_back(fs::path(library->dlpi_name).filename());
        return 0;
      },
      &names);
  return names;
}

}  // namespace

System this_system(const fs::path& root) {
  const char* path = std::getenv("PATH");
  System system{.requested_vendor = settings().vendor,
                .machine = this_machine(),
                .root = root,
                .program_path = split(path ? path : "/usr/bin:/bin", ':'),
                .probe_timeout = settings().probe_timeout,
                .ask_plugin = ask_plugin};
  auto& host = immortal<Host>();
  const std::scoped_lock lock(host.mutex);
  system.attributes.assign(host.attributes.begin(), host.attributes.end());
  // Under the mutex, because a child forked during the walk would inherit the loader's lock.
  system.loaded_libraries = loaded_libraries();
  return system;
}

bool add_host_attribute(const std::string& name) {
  auto& host = immortal<Host>();
  const std::scoped_lock lock(host.mutex);
  return host.attributes.insert(name).second;
}

std::string this_machine() {
  utsname names{};
  uname(&names);
  return names.machine;
}

std::string exact_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (c == '*' || c == '?' || c == '[' || c == '\\') pattern += '\\';
    pattern += c;
  }
  return pattern;
}

std::string in_any_case(std::string_view pattern) {
  std::string result;
  for (const char c : pattern) {
    result += c >= 'a' && c <= 'z' ? std::string{'[', c, static_cast<char>(c - 'a' + 'A'), ']'}
                                   : std::string{c};
  }
  return result;
}

fs::path file_in(const fs::path& folder, std::string_view name) {
  const std::vector<fs::path> spellings = find_files(folder, in_any_case(name));
  // They are sorted, so lower case comes last.
  std::error_code ignored;
  return !spellings.empty() && is_regular_file(spellings.back(), ignored) ? spellings.back()
                                                                          : fs::path();
}

std::vector<fs::path> find_files(const fs::path& root, std::string_view pattern) {
  const fs::path whole = exact_pattern(root.native()) / fs::path(pattern).relative_path();
  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, globfree);
  if (glob(whole.c_str(), GLOB_NOSORT, nullptr, &matches) != 0) return {};

  std::vector<fs::path> files(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  std::error_code ignored;
  std::erase_if(files, [&](const fs::path& link) { return !fs::exists(link, ignored); });
  std::ranges::sort(files);  // Whatever the locale.
  return files;
}

}  // namespace gems
