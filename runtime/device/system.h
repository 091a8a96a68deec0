#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/device/finding.h"
#include "runtime/device/vendor_record.h"

namespace gems {

/// All that detection knows of the world. Tests fill one in by hand.
struct System {
  /// The value of `GEMS_VENDOR`.
  std::string requested_vendor;
  /// The CPU architecture, as `uname -m` has it.
  std::string machine;
  /// What the host declared, in lower case.
  std::vector<std::string> attributes;
  /// The file names of the shared libraries in the process.
  std::vector<std::string> loaded_libraries;
  /// The folder that stands for "/".
  std::filesystem::path root;
  /// The entries of `PATH`.
  std::vector<std::string> program_path;
  std::chrono::milliseconds probe_timeout{};
  /// Runs the detection hook of a record that names a plug-in. Nothing if it has none.
  std::function<std::optional<Finding>(const VendorRecord&)> ask_plugin;
};

/// This process as it is now, with `root` standing for "/". Throws `bad_setting`.
System this_system(const std::filesystem::path& root);

/// Adds to the attributes that `this_system` reports. Returns false if it was there already.
bool add_host_attribute(const std::string& name);

/// This CPU's architecture, as `uname -m` has it.
std::string this_machine();

/// The existing files under `root` that match a shell pattern, sorted. A leading "/" means `root`.
std::vector<std::filesystem::path> find_files(const std::filesystem::path& root,
                                              std::string_view pattern);

/// The pattern that matches only `text`.
std::string exact_pattern(std::string_view text);

/// A pattern in lower case, made to match any letter case.
std::string in_any_case(std::string_view pattern);

/// The regular file of this name, in lower case or else in any. Empty if the folder has none.
std::filesystem::path file_in(const std::filesystem::path& folder, std::string_view name);

}  // namespace gems
