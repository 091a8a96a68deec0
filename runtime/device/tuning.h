// A vendor's tuning.toml. docs/vendors.md describes it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/device/vendor_record.h"

namespace gems {

/// Whether a table's name is a shell pattern, for each operator that matches it and has the key.
inline bool is_pattern(std::string_view table) { return table.find('*') != std::string_view::npos; }

/// One number of that file, or one list of candidates. Names are in lower case.
struct TuningRule {
  const VendorRecord* vendor;
  std::string arch;   ///< A pattern; empty for every arch.
  std::string table;  ///< An operator or an implementation.
  std::string key;
  std::vector<std::int64_t> values;  ///< Only one, unless it lists candidates. Then they rise.
  bool lists_candidates = false;
};

std::filesystem::path tuning_file(const VendorRecord& vendor);

/// The most specific first: an arch's name, then patterns, then the whole vendor's. None if there
/// is no file. Throws `io`, with the file and the cause.
std::vector<TuningRule> load_tuning(const VendorRecord& vendor);

}  // namespace gems
