#include "runtime/registry/conformance/skips.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "runtime/core/error.h"
#include "runtime/core/log.h"
#include "runtime/core/text.h"
#include "runtime/core/user_text.h"
#include "runtime/device/system.h"
#include "runtime/device/toml.h"

namespace gems::conformance {
namespace {

[[noreturn]] void refuse(const std::string& file, const toml::node& node, std::string_view cause) {
  fail(ErrorCode::io, "[check] '{}' at line {}: {}", file, node.source().begin.line, cause);
}

std::map<std::string, std::string> keys_of(const std::string& file, const toml::node& skip) {
  const std::vector<std::string> known{"implementation", "call", "arch", "reason"};
  std::map<std::string, std::string> keys;
  for (const auto& [key, value] : *skip.as_table()) {
    const std::string name = normalized(key.str());
    if (std::ranges::count(known, name) == 0) {
      refuse(file, value, fmt::format("a skip has no key '{}'.{}", name, suggestion(name, known)));
    }
    if (!value.is_string())
      refuse(file, value, fmt::format("'{}' must be a text, in quotes.", name));
    keys[name] = trim(value.as_string()->get());
  }
  for (const char* name : {"implementation", "reason"}) {
    if (keys[name].empty()) refuse(file, skip, fmt::format("a skip needs its '{}'.", name));
  }
  return keys;
}

}  // namespace

Skips::Skips(const Target& target) {
  if (!target.vendor->is_builtin) file_ = file_in(target.vendor->file.parent_path(), "skips.toml");
  if (file_.empty()) return;
  for (const auto& [key, value] : parse_toml(read_text(file_), file_)) {
    const std::string name = normalized(key.str());
    if (name == "format" && value.is_integer()) {
      check_format(value.as_integer()->get(), file_);
    } else if (name == "skip" && value.is_array_of_tables()) {
      for (const toml::node& skip : *value.as_array()) {
        auto keys = keys_of(file_, skip);
        if (!keys["arch"].empty() && !arch_matches(normalized(keys["arch"]), target.arch)) continue;
        skips_.push_back(
            {keys["implementation"], keys["call"], keys["reason"], skip.source().begin.line});
      }
    } else {
      refuse(file_, value, "the file takes only `format = 1` and [[skip]] tables.");
    }
  }
}

const std::string* Skips::reason_for(const std::string& implementation, std::string_view call) {
  const std::string* reason = nullptr;
  for (Skip& skip : skips_) {
    if (fnmatch(skip.implementation.c_str(), implementation.c_str(), FNM_CASEFOLD) != 0) continue;
    if (call.find(skip.call) == std::string_view::npos) continue;
    skip.is_idle = false;
    if (!reason) reason = &skip.reason;
  }
  return reason;
}

void Skips::warn_of_idle() const {
  for (const Skip& skip : skips_) {
    if (!skip.is_idle) continue;
    log(LogLevel::warn,
        fmt::format("[check] The skip at line {} of '{}' matches no case.", skip.line, file_));
  }
}

}  // namespace gems::conformance
