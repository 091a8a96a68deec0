#include "runtime/device/plugin_loader.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>

#include <fstream>

#include "runtime/core/error.h"
#include "runtime/core/log.h"
#include "runtime/core/status.h"
#include "runtime/core/text.h"
#include "runtime/device/per_vendor.h"

namespace gems {
namespace {

void log_for_plugin(gems_log_level level, const char* message) {
  const auto known = std::clamp<gems_log_level>(level, GEMS_LOG_DEBUG, GEMS_LOG_ERROR);
  guarded([&] { log(static_cast<LogLevel>(known), message ? message : ""); });
}

constexpr gems_host kHost{
    .size = sizeof(gems_host),
    .abi = GEMS_PLUGIN_ABI,
    .fail = record_failure,
    .log = log_for_plugin,
    .builtin_driver = [](const char* api) { return builtin_driver(api ? api : ""); }};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) {
  fail(ErrorCode::unavailable, cause, std::forward<Args>(args)...);
}

template <class Table>
Table sized(std::string_view name, const Table* theirs) {
  std::size_t size = 0;
  std::memcpy(&size, theirs, sizeof size);
  if (size == 0) refuse("has a {} whose size is not set", name);
  return copy_table(theirs);
}

using Members = std::initializer_list<std::pair<std::string_view, bool>>;

/// Refuses a table that lacks some of these members; if they are `optional`, unless it lacks all.
void require(std::string_view table, const Members& members, bool optional = false) {
  std::vector<std::string_view> missing;
  for (const auto& [name, is_set] : members) {
    if (!is_set) missing.push_back(name);
  }
  if (missing.empty() || (optional && missing.size() == members.size())) return;
  refuse("has a {} that lacks {}", table, fmt::join(missing, ", "));
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument names a member.
#define MEMBER(name) {#name, table.name != nullptr}

gems_driver checked(const gems_driver& table) {
  require("driver", {MEMBER(api), MEMBER(open), MEMBER(count_devices), MEMBER(describe_device),
                     MEMBER(allocate), MEMBER(release), MEMBER(copy)});
  require("driver", {MEMBER(load_kernel), MEMBER(unload_kernel), MEMBER(launch)}, true);
  require("driver",
          {MEMBER(create_stream), MEMBER(destroy_stream), MEMBER(record_event),
           MEMBER(destroy_event), MEMBER(query_event), MEMBER(wait_event), MEMBER(time_events)},
          true);
  require("driver", {MEMBER(is_capturing), MEMBER(drain)}, true);
  return table;
}

gems_compiler checked(const gems_compiler& table) {
  if (!table.target) require("compiler", {MEMBER(identity), MEMBER(compile)});
  if (table.target && table.compile) refuse("has a compiler with both a target and a function");
  return table;
}

#undef MEMBER

/// The loader maps a library without looking at its length, and dies of SIGBUS if it was cut.
bool is_cut_short(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  const auto read = [&](auto& value) {
    return static_cast<bool>(file.read(reinterpret_cast<char*>(&value), sizeof value));
  };
  ElfW(Ehdr) header{};
  ElfW(Phdr) segment{};
  if (!read(header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_phentsize != sizeof segment) {
    return false;
  }
  std::error_code ignored;
  const std::uintmax_t length = file_size(path, ignored);
  file.seekg(static_cast<std::streamoff>(header.e_phoff));
  for (int i = 0; i < header.e_phnum; ++i) {
    if (!read(segment) || segment.p_offset + segment.p_filesz > length) return true;
  }
  return false;
}

gems_plugin enter(const std::filesystem::path& path) {
  std::error_code error;
  if (!is_regular_file(path, error)) {
    refuse("cannot be loaded: {}", error ? error.message() : "it is not a file");
  }
  if (is_cut_short(path)) refuse("cannot be loaded: the file is cut short");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    const bool has_dollar = path.native().find('$') != std::string::npos;
    refuse("cannot be loaded: {}{}", dlerror(),
           has_dollar ? " (the loader replaces $LIB, $ORIGIN and $PLATFORM in a path)" : "");
  }
  const auto entry =
      reinterpret_cast<decltype(&gems_plugin_entry)>(dlsym(library, "gems_plugin_entry"));
  if (!entry) refuse("exports no gems_plugin_entry");

  take_failure();
  const gems_plugin* theirs = entry(&kHost);
  if (!theirs) {
    const std::string cause = take_failure();
    refuse("refused to start: {}", cause.empty() ? "it gave no cause" : as_clause(cause));
  }
  const gems_plugin table = copy_table(theirs);
  if (table.abi == 0) refuse("has a table whose size or abi is not set");
  if (table.abi != GEMS_PLUGIN_ABI) {
    refuse("is built for plug-in ABI {}, and this release of Gems has ABI {}", table.abi,
           GEMS_PLUGIN_ABI);
  }
  return table;
}

}  // namespace

const Plugin& Plugin::of(const VendorRecord& vendor) { return per_vendor<Plugin>(vendor); }

Plugin::Plugin(const VendorRecord& vendor) {
  if (vendor.plugin.empty()) return;
  try {
    const gems_plugin entered = enter(vendor.plugin);
    if (entered.driver) driver = checked(sized("driver", entered.driver));
    if (entered.compiler) compiler = checked(sized("compiler", entered.compiler));
    table = entered;
  } catch (const std::exception& error) {
    driver.reset();
    failure = fmt::format("its plug-in '{}' {}", vendor.plugin.string(), error.what());
    log(LogLevel::warn,
        fmt::format("[vendors] {} {}: {}. Its record is '{}'.", vendor.name,
                    vendor.name == "cpu" ? "has only what is built in" : "is left out", failure,
                    vendor.file.string()));
  }
}

std::optional<Finding> ask_plugin(const VendorRecord& vendor) {
  const Plugin& plugin = Plugin::of(vendor);
  if (!plugin.failure.empty()) return Finding{false, plugin.failure};
  if (!plugin.table.detect) return std::nullopt;
  const char* reason = nullptr;
  const bool present = plugin.table.detect(vendor.name.c_str(), &reason);
  if (reason) return Finding{present, reason};
  return Finding{present, present ? "its plug-in found a device" : "its plug-in found no device"};
}

const gems_driver* builtin_driver(std::string_view api) {
  const auto drivers = builtin_drivers();
  const auto found = std::ranges::find(drivers, api, &gems_driver::api);
  return found == drivers.end() ? nullptr : *found;
}

}  // namespace gems
