#include "runtime/device/target.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "runtime/core/error.h"
#include "runtime/core/lasting.h"
#include "runtime/core/text.h"
#include "runtime/device/device_state.h"
#include "runtime/device/plugin_loader.h"
#include "runtime/device/request.h"

namespace gems {
namespace {

void check_arch(const VendorRecord& vendor, std::string_view arch) {
  if (Driver::may_have_arch(vendor, arch)) return;
  fail(ErrorCode::usage, "{} has no arch '{}'. Its archs are: {}.", vendor.name, arch,
       fmt::join(Driver::archs_of(vendor), ", "));
}

/// The target "cuda" is NVIDIA's, even where the device "cuda" is AMD's.
const VendorRecord& vendor_of_target(std::string_view word) {
  const auto vendors = vendors_called(word);
  const auto owner = std::ranges::find_if(vendors, [&](auto* it) { return api_of(*it) == word; });
  return owner == vendors.end() ? *vendors.front() : **owner;
}

/// The word for each built-in back end: its vendor's alias, or else its kind.
std::set<std::string> builtin_targets() {
  std::set<std::string> words;
  for (const VendorRecord& vendor : vendor_records()) {
    if (!vendor.is_builtin || vendor.driver.empty()) continue;
    words.insert(vendor.aliases.empty() ? vendor.device_name : vendor.aliases.front());
  }
  return words;
}

}  // namespace

const Target& Target::of(Device device) { return DeviceState::of(device).profile().target; }

Target Target::of(const VendorRecord& vendor, std::string_view arch) {
  if (!arch.empty()) {
    check_arch(vendor, arch);
    arch = lasting(arch);
  } else if (const auto& devices = Driver::of(vendor).devices; !devices.empty()) {
    return devices.front()->profile().target;
  } else if (&vendor == &processor_vendor(vendor.machine)) {
    arch = vendor.machine;  // Its baseline.
  }
  return {.vendor = &vendor, .arch = arch, .capabilities = usable_types(vendor, arch)};
}

Target Target::parse(std::string_view name) {
  const auto parts = split(normalized(name), ':');
  if (parts.size() > 2 || parts.back().empty()) {
    fail(ErrorCode::usage, "'{}' is not a target. Write one like cpu or cuda:sm_90.", name);
  }
  const bool names_processor = parts.size() == 2 && parts[0] == "cpu";
  const VendorRecord& vendor =
      names_processor ? processor_vendor(parts[1]) : vendor_of_target(parts[0]);
  if (vendor.driver.empty() && !Driver::table_for(vendor) && !Plugin::of(vendor).compiler) {
    fail(ErrorCode::unavailable, "Gems has no back end for the target '{}'. It has those for {}.",
         name, fmt::join(builtin_targets(), ", "));
  }
  return parts.size() == 1 ? of(vendor) : of(vendor, parts[1]);
}

std::string Target::device_id() const { return gems::device_id(*vendor, index); }

bool arch_matches(const std::string& pattern, std::string_view arch) {
  if (pattern == arch) return true;
  return pattern.find_first_of("*?[") != std::string::npos &&
         fnmatch(pattern.c_str(), std::string(arch).c_str(), 0) == 0;
}

Capabilities usable_types(const VendorRecord& vendor, std::string_view arch,
                          const Capabilities& device) {
  const auto has = [&](bool Capabilities::* type, const std::vector<std::string>& lacking) {
    return device.*type && vendor.capabilities.*type && settings().enabled_types.*type &&
           std::ranges::none_of(lacking, [&](auto& each) { return arch_matches(each, arch); });
  };
  return {.fp64 = has(&Capabilities::fp64, vendor.archs_without_fp64),
          .bf16 = has(&Capabilities::bf16, vendor.archs_without_bf16),
          .int64 = has(&Capabilities::int64, vendor.archs_without_int64)};
}

}  // namespace gems
