#include <algorithm>
#include <regex>

#include "gems/devices.h"
#include "runtime/core/error.h"
#include "runtime/core/text.h"
#include "runtime/device/device_state.h"
#include "runtime/device/request.h"

namespace gems {
namespace {

class Masks {
 public:
  explicit Masks(const std::vector<std::string>& patterns) {
    // The parser recurses, so a vast expression would overflow the stack.
    constexpr std::size_t kLongest = 1000;
    for (const std::string& pattern : patterns) {
      if (pattern.size() > kLongest) {
        fail(ErrorCode::usage, "[devices] A mask has {} characters, and the limit is {}.",
             pattern.size(), kLongest);
      }
      try {
        masks_.emplace_back(pattern);
      } catch (const std::regex_error& error) {
        fail(ErrorCode::usage, "[devices] '{}' is not a regular expression: {}.", pattern,
             as_clause(error.what()));
      }
    }
  }

  bool match(const std::string& name) const {
    return std::ranges::any_of(masks_, [&](auto& mask) { return std::regex_search(name, mask); });
  }

 private:
  std::vector<std::regex> masks_;
};

class Sieve {
 public:
  explicit Sieve(const DeviceFilter& filter)
      : filter_(filter), include_(filter.include), exclude_(filter.exclude) {}

  /// Adds those of `devices` that pass to `kept`.
  void sift(const std::vector<Device>& devices, std::vector<Device>& kept) const {
    for (const Device device : devices) {
      const std::string& name = device.name();
      if (exclude_.match(name) || (!filter_.include.empty() && !include_.match(name))) continue;
      if (filter_.exclude_pure_parallel && device.parameters().max_work_group_size == 1) continue;
      if (filter_.unique_only && std::ranges::count(kept, name, &Device::name) > 0) continue;
      kept.push_back(device);
    }
  }

 private:
  const DeviceFilter& filter_;
  Masks include_;
  Masks exclude_;
};

}  // namespace

std::vector<Platform> platforms() {
  std::vector<Platform> all;
  for (const VendorRecord& vendor : vendor_records()) {
    if (!is_within_reach(vendor)) continue;
    std::map<int, Platform> own;
    for (const auto& device : Driver::of(vendor).devices) {
      const Platform empty{api_of(vendor), device->platform, device->platform_name};
      own.try_emplace(device->platform, empty).first->second.devices.push_back(device->handle());
    }
    for (auto& [index, platform] : own) all.push_back(std::move(platform));
  }
  return all;
}

std::vector<Device> devices(const DeviceFilter& filter) {
  const Sieve sieve(filter);
  std::vector<Device> kept;
  for (const Platform& platform : platforms()) sieve.sift(platform.devices, kept);
  return kept;
}

Device device_at(int index) {
  const std::vector<Device> all = devices();
  if (index >= 0 && index < std::ssize(all)) return all[index];
  fail(index < 0 ? ErrorCode::usage : ErrorCode::unavailable,
       "[devices] There is no device number {}. They count from 0 to {}.", index,
       std::ssize(all) - 1);
}

std::vector<Device> select_devices(int count, const DeviceFilter& filter) {
  if (count < 1)
    fail(ErrorCode::usage, "[devices] Cannot select {} devices. Ask for 1 or more.", count);
  const Sieve sieve(filter);
  std::vector<std::string> offers;
  for (const Platform& platform : platforms()) {
    std::vector<Device> kept;
    sieve.sift(platform.devices, kept);
    if (std::ssize(kept) >= count) return {kept.begin(), kept.begin() + count};
    offers.push_back(fmt::format("{},{} has {}", platform.api, platform.index, kept.size()));
  }
  fail(ErrorCode::unavailable, "[devices] No platform has {} that pass the filter: {}.", count,
       fmt::join(offers, "; "));
}

}  // namespace gems
