#include "runtime/device/tuning.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "runtime/core/error.h"
#include "runtime/core/text.h"
#include "runtime/core/user_text.h"
#include "runtime/device/system.h"
#include "runtime/device/toml.h"

namespace gems {
namespace {

struct Reader {
  const VendorRecord& vendor;
  std::vector<TuningRule> rules = {};
  std::set<std::tuple<std::string, std::string, std::string, bool>> given = {};

  [[noreturn]] void refuse(const toml::node& node, std::string_view cause) const {
    fail(ErrorCode::io, "'{}' at line {}: {}.", tuning_file(vendor).string(),
         node.source().begin.line, cause);
  }

  const toml::table& table(const toml::node& node, std::string_view name) const {
    if (node.is_table()) return *node.as_table();
    refuse(node, fmt::format("'{}' must be in an operator's table, such as [matmul]", name));
  }

  void add(TuningRule rule, const toml::node& node) {
    if (!given.emplace(rule.arch, rule.table, rule.key, rule.lists_candidates).second) {
      refuse(node, fmt::format("'{}' is given twice for {}", rule.key, rule.table));
    }
    rules.push_back(std::move(rule));
  }

  void read_candidates(const toml::table& keys, const std::string& arch, const std::string& name) {
    for (const auto& [key, value] : keys) {
      const toml::array* list = value.as_array();
      if (!list || !list->is_homogeneous(toml::node_type::integer)) {
        refuse(value, fmt::format("the candidates for '{}' must be a list of whole numbers, such "
                                  "as [64, 128]",
                                  key.str()));
      }
      std::set<std::int64_t> values;
      for (const toml::node& each : *list) values.insert(each.as_integer()->get());
      add({&vendor,
           arch,
           name,
           normalized(key.str()),
           {values.begin(), values.end()},
           /*lists_candidates=*/true},
          value);
    }
  }

  /// TOML reads [softmax.fast] as a table in a table, and we as an implementation's name.
  void read(const toml::table& keys, const std::string& arch, const std::string& name) {
    for (const auto& [key, value] : keys) {
      if (value.is_table() && normalized(key.str()) == "candidates") {
        read_candidates(*value.as_table(), arch, name);
      } else if (value.is_table()) {
        read(*value.as_table(), arch, name + '.' + normalized(key.str()));
      } else if (value.is_integer()) {
        add({&vendor, arch, name, normalized(key.str()), {value.as_integer()->get()}}, value);
      } else if (value.is_array()) {
        refuse(value, fmt::format("'{0}' must be a whole number; a list to choose from is called "
                                  "candidates.{0}",
                                  key.str()));
      } else {
        refuse(value, fmt::format("'{}' must be a whole number, without quotes", key.str()));
      }
    }
  }

  void read_archs(const toml::table& archs) {
    for (const auto& [arch, tables] : archs) {
      for (const auto& [name, keys] : table(tables, arch.str())) {
        read(table(keys, name.str()), normalized(arch.str()), normalized(name.str()));
      }
    }
  }
};

}  // namespace

std::filesystem::path tuning_file(const VendorRecord& vendor) {
  constexpr std::string_view kName = "tuning.toml";
  const std::filesystem::path folder = vendor.file.parent_path();
  return vendor.is_builtin ? folder / kName : file_in(folder, kName);
}

std::vector<TuningRule> load_tuning(const VendorRecord& vendor) {
  const std::filesystem::path file = tuning_file(vendor);
  if (vendor.is_builtin ? vendor.builtin_tuning.empty() : file.empty()) return {};
  const toml::table top =
      parse_toml(vendor.is_builtin ? std::string(vendor.builtin_tuning) : read_text(file), file);
  check_format(top["format"].value_exact<std::int64_t>(), file);

  Reader reader{vendor};
  for (const auto& [key, value] : top) {
    const std::string name = normalized(key.str());
    if (name == "format") {
      if (!value.is_integer()) reader.refuse(value, "'format' must be a whole number");
      check_format(value.as_integer()->get(), file);
    } else if (name == "arch") {
      reader.read_archs(reader.table(value, name));
    } else {
      reader.read(reader.table(value, name), "", name);
    }
  }
  // Of two patterns, the longer says more.
  std::ranges::sort(reader.rules, std::greater(), [](const TuningRule& rule) {
    const bool is_name = !rule.arch.empty() && rule.arch.find_first_of("*?[") == std::string::npos;
    return std::tuple(is_name, rule.arch.size(), std::string_view(rule.arch));
  });
  return std::move(reader.rules);
}

}  // namespace gems
