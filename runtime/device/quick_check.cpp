#include "runtime/device/quick_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "runtime/core/text.h"

namespace gems {
namespace {

namespace fs = std::filesystem;

Finding check_attributes(const VendorRecord& vendor, const System& system) {
  const auto found = std::ranges::find_first_of(vendor.attributes, system.attributes);
  if (found != vendor.attributes.end()) return {true, "found the host attribute " + *found};
  return {false, fmt::format("no host attribute {}", fmt::join(vendor.attributes, " or "))};
}

Finding check_libraries(const VendorRecord& vendor, const System& system) {
  for (const std::string& library : vendor.libraries) {
    const std::string name = fs::path(library).filename();
    const std::string versioned = name + '.';
    for (const std::string& loaded : system.loaded_libraries) {
      if (loaded == name || loaded.starts_with(versioned)) {
        return {true, fmt::format("found {} loaded", loaded)};
      }
    }
  }
  return {false, fmt::format("no {} loaded", fmt::join(vendor.libraries, " or "))};
}

/// Whether the PCI device behind `node` may be of this maker. In a container /sys lists all of the
/// host's devices, so a node that /sys ties to one device is judged by that one alone.
bool has_pci_vendor(const fs::path& root, const fs::path& node, std::int64_t maker) {
  const auto lists_maker = [&](const std::string& pattern) {
    return std::ranges::any_of(find_files(root, pattern), [&](const fs::path& file) {
      std::string id;
      std::ifstream(file) >> id;
      return normalized(id) == fmt::format("{:#06x}", maker);
    });
  };
  if (node.parent_path().filename() == "dri") {
    return lists_maker(fmt::format("/sys/class/drm/{}/device/vendor", node.filename().string()));
  }
  return lists_maker("/sys/class/drm/*/device/vendor") ||
         lists_maker("/sys/bus/pci/devices/*/vendor");
}

Finding check_nodes(const VendorRecord& vendor, const System& system) {
  std::vector<fs::path> nodes;
  for (const std::string& pattern : vendor.device_nodes) {
    const std::vector<fs::path> matches = find_files(system.root, pattern);
    if (matches.empty()) return {false, "no " + pattern};
    nodes.insert(nodes.end(), matches.begin(), matches.end());
  }
  const std::string names = fmt::to_string(fmt::join(vendor.device_nodes, " and "));

  if (const auto maker = vendor.pci_vendor) {
    const auto is_theirs = [&](const auto& node) {
      return has_pci_vendor(system.root, node, *maker);
    };
    if (std::ranges::none_of(nodes, is_theirs)) {
      return {false, fmt::format("no PCI vendor {:#06x} behind {}", *maker, names)};
    }
  }
  const auto installed = [&](const auto& file) { return !find_files(system.root, file).empty(); };
  if (!vendor.driver_files.empty() && std::ranges::none_of(vendor.driver_files, installed)) {
    return {false, fmt::format("no driver for {}, such as {}", names, vendor.driver_files.front())};
  }
  return {true, "found " + names};
}

}  // namespace

std::optional<Finding> quick_check(const VendorRecord& vendor, const System& system) {
  std::vector<Finding> findings;
  if (!vendor.attributes.empty()) findings.push_back(check_attributes(vendor, system));
  if (!vendor.libraries.empty()) findings.push_back(check_libraries(vendor, system));
  if (!vendor.device_nodes.empty()) findings.push_back(check_nodes(vendor, system));
  if (findings.empty()) return std::nullopt;

  Finding absent;
  for (const Finding& finding : findings) {
    if (finding.present) return finding;
    absent.reason += (absent.reason.empty() ? "" : "; ") + finding.reason;
  }
  return absent;
}

}  // namespace gems
