#include "runtime/device/vendor_toml.h"

#include <algorithm>

#include "runtime/core/error.h"
#include "runtime/core/escape.h"
#include "runtime/core/text.h"
#include "runtime/core/user_text.h"
#include "runtime/device/system.h"
#include "runtime/device/toml.h"

namespace gems {
namespace {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

/// Typed access to a record's keys. It notes which were asked for: any other is unknown.
class Fields {
 public:
  Fields(std::string_view text, fs::path file) : file_(std::move(file)) {
    toml::table table = parse_toml(text, file_);
    for (auto&& [key, value] : table) {
      const std::string name = normalized(key.str());
      if (!table_.insert(name, std::move(value)).second) refuse("has the key '{}' twice.", name);
    }
  }

  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) const {
    fail(ErrorCode::io, "'{}' {}", file_.string(), fmt::format(cause, std::forward<Args>(args)...));
  }

  std::optional<std::int64_t> integer(std::string_view key) {
    return value<std::int64_t>(key, "a whole number");
  }

  bool flag(std::string_view key, bool unset) {
    return value<bool>(key, "true or false, without quotes").value_or(unset);
  }

  /// Trimmed, and empty if unset.
  std::string text(std::string_view key) {
    return tidied(key, value<std::string>(key, "a string in quotes").value_or(""));
  }

  /// Trimmed, less the empty ones. One string stands for a list of one.
  Strings list(std::string_view key) {
    Strings items;
    const auto add = [&](const toml::node& node) {
      if (!node.is_string()) refuse_type(key, "a string or a list of strings");
      std::string item = tidied(key, node.as_string()->get());
      if (!item.empty()) items.push_back(std::move(item));
    };
    const toml::node* node = find(key);
    if (node && node->is_array()) {
      std::ranges::for_each(*node->as_array(), add);
    } else if (node) {
      add(*node);
    }
    return items;
  }

  Strings lower_case_list(std::string_view key) {
    Strings items = list(key);
    std::ranges::transform(items, items.begin(), normalized);
    return items;
  }

  /// Each string may be a whole list, as in a variable.
  Strings names(std::string_view key) {
    Strings all;
    for (const std::string& item : list(key)) {
      std::ranges::move(names_in_list(item), std::back_inserter(all));
    }
    return all;
  }

  /// A list of words, or one string that is split at its spaces.
  Strings words(std::string_view key) {
    if (!table_[key].is_string()) return list(key);
    Strings items = split(text(key), ' ');
    std::erase(items, "");
    return items;
  }

  void refuse_unknown_keys() const {
    for (const auto& [key, value] : table_) {
      if (std::ranges::find(known_, key.str()) != known_.end()) continue;
      const std::string nearest = suggestion(key.str(), known_);
      refuse("has the unknown key '{}'.{}", key.str(),
             nearest.empty() ? fmt::format(" The keys are {}.", fmt::join(known_, ", ")) : nearest);
    }
  }

 private:
  /// The system would take a name to end at a zero.
  std::string tidied(std::string_view key, std::string_view text) const {
    if (text.find('\0') != std::string_view::npos) refuse("has a zero character in '{}'.", key);
    return std::string(trim(text));
  }

  const toml::node* find(std::string_view key) {
    known_.emplace_back(key);
    return table_.get(key);
  }

  template <class T>
  std::optional<T> value(std::string_view key, std::string_view expected) {
    const toml::node* node = find(key);
    if (!node) return std::nullopt;
    if (!node->is<T>()) refuse_type(key, expected);
    return node->as<T>()->get();
  }

  [[noreturn]] void refuse_type(std::string_view key, std::string_view expected) const {
    refuse("has a value of the wrong type for '{}', which must be {}.", key, expected);
  }

  fs::path file_;
  toml::table table_;
  Strings known_;
};

/// Names become part of device names such as "NAME:0", where a bare number is an index.
void check_name(const Fields& fields, std::string_view key, std::string_view name) {
  if (name.empty()) fields.refuse("lacks '{}', which every record needs.", key);
  if (name.front() < 'a' ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string_view::npos) {
    fields.refuse("has '{}' for '{}', which must be a letter and then letters, digits, _ or -.",
                  name, key);
  }
}

std::string upper_case(std::string text) {
  for (char& c : text) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return text;
}

void anchor_paths(VendorRecord& record, const fs::path& folder) {
  const auto anchor = [&](std::string& path) { path = folder / fs::path(path).lexically_normal(); };
  // As for the shell and the loader, a name without a slash is searched for.
  const auto anchor_if_path = [&](std::string& name) {
    if (name.find('/') != std::string::npos) anchor(name);
  };
  const auto anchor_pattern = [&](std::string& pattern) {
    pattern = exact_pattern(folder.native()) / fs::path(pattern).lexically_normal();
  };
  std::ranges::for_each(record.libraries, anchor_if_path);
  std::ranges::for_each(record.library_folders, anchor);
  std::ranges::for_each(record.device_nodes, anchor_pattern);
  std::ranges::for_each(record.driver_files, anchor_pattern);
  std::ranges::for_each(record.probe.folders, anchor);
  if (!record.probe.command.empty()) anchor_if_path(record.probe.command.front());
  if (!record.plugin.empty()) record.plugin = folder / record.plugin.lexically_normal();
}

}  // namespace

VendorRecord parse_vendor_toml(std::string_view text, const fs::path& file) {
  Fields fields(text, file);
  // First, since a newer format explains any key that we do not know.
  check_format(fields.integer("format"), file);

  VendorRecord record;
  record.file = file;
  record.name = normalized(fields.text("vendor"));
  record.device_name = normalized(fields.text("device_name"));
  record.aliases = fields.lower_case_list("aliases");
  record.dispatch_key = fields.text("dispatch_key");
  record.capabilities = {.fp64 = fields.flag("fp64", true),
                         .bf16 = fields.flag("bf16", true),
                         .int64 = fields.flag("int64", true)};
  record.archs_without_fp64 = fields.lower_case_list("archs_without_fp64");
  record.archs_without_bf16 = fields.lower_case_list("archs_without_bf16");
  record.archs_without_int64 = fields.lower_case_list("archs_without_int64");
  record.driver = normalized(fields.text("driver"));
  record.libraries = fields.list("library");
  record.library_folders = fields.list("library_folders");
  record.plugin = fields.text("plugin");
  record.unused = fields.names("unused");
  record.machine = normalized(fields.text("machine"));
  record.priority = fields.integer("priority").value_or(record.priority);
  record.by_request = fields.flag("by_request", false);
  record.is_default = fields.flag("default", false);
  record.attributes = fields.lower_case_list("attributes");
  record.device_nodes = fields.list("device_nodes");
  record.pci_vendor = fields.integer("pci_vendor");
  record.driver_files = fields.list("driver_files");
  record.probe = {.command = fields.words("probe"),
                  .folders = fields.list("probe_folders"),
                  .output = fields.list("probe_output"),
                  .rejects = fields.list("probe_rejects")};
  fields.refuse_unknown_keys();  // Before the names, since a misspelt key explains a missing one.

  check_name(fields, "vendor", record.name);
  check_name(fields, "device_name", record.device_name);
  for (const std::string& alias : record.aliases) check_name(fields, "aliases", alias);
  if (printable(record.dispatch_key) != record.dispatch_key) {
    fields.refuse("has a control character in 'dispatch_key'.");
  }
  if (record.dispatch_key.empty()) record.dispatch_key = upper_case(record.device_name);
  anchor_paths(record, file.parent_path());
  return record;
}

}  // namespace gems
