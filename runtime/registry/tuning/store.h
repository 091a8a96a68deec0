// Results of tuning on disk, one file each: tuning/OPERATOR/DIGEST.json in the cache. A file
// appears by an atomic rename, so any number of processes share them without a lock, and a bad one
// costs only itself. No failure here is an error: each gets a warning.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gems/tuning.h"

namespace gems {

struct StoredTuning {
  std::string key;
  Knobs knobs;  ///< Those that differ from the defaults.
  double default_seconds = 0;
  double tuned_seconds = 0;
};

std::vector<StoredTuning> read_tunings(std::string_view op);
std::optional<StoredTuning> read_tuning(std::string_view op, std::string_view key);

/// Gives the file, or an empty path. It never replaces one of a later format.
std::filesystem::path write_tuning(std::string_view op, const StoredTuning& tuning);

}  // namespace gems
