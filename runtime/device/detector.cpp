#include "gems/detector.h"

#include <algorithm>
#include <array>

#include "runtime/core/error.h"
#include "runtime/core/log.h"
#include "runtime/core/settings.h"
#include "runtime/core/text.h"
#include "runtime/device/detect.h"
#include "runtime/device/device_count.h"
#include "runtime/device/once.h"

namespace gems {
namespace {

namespace fs = std::filesystem;

constinit Once<DeviceDetector> shared_detector;

fs::path checked_root(const fs::path& root) {
  std::error_code error;
  fs::path folder = fs::canonical(root, error);
  if (error || !fs::is_directory(folder, error)) {
    fail(ErrorCode::io,
         "[detect] Cannot use '{}' as the root: {}. Name a folder that stands for /.",
         root.string(), system_message(error ? error.value() : ENOTDIR));
  }
  return folder;
}

void warn_if_too_late(const std::string& attribute) {
  const DeviceDetector* detector = shared_detector.peek();
  if (!detector || detector->detection().source == DetectionSource::env) return;
  for (const VendorRecord& vendor : vendor_records()) {
    if (std::ranges::count(vendor.attributes, attribute) == 0) continue;
    if (vendor.name != detector->vendor_name()) {
      log(LogLevel::warn,
          fmt::format("[detect] The host attribute '{0}' points to {1}, but {2} was chosen before "
                      "it was declared. Declare it earlier, or set GEMS_VENDOR={1}.",
                      attribute, vendor.name, detector->vendor_name()));
    }
    return;
  }
}

}  // namespace

std::string_view to_string(DetectionSource source) {
  constexpr std::array kNames{"env", "quick", "library", "probe", "default"};
  return kNames.at(static_cast<std::size_t>(source));
}

const DeviceDetector& DeviceDetector::instance() {
  return shared_detector.get([] { return DeviceDetector("/"); });
}

void DeviceDetector::declare_host_attribute(std::string_view name) {
  const std::string attribute = normalized(name);
  if (add_host_attribute(attribute)) warn_if_too_late(attribute);
}

std::vector<Vendor> DeviceDetector::vendors() {
  const std::vector<VendorRecord>& records = vendor_records();
  return {records.begin(), records.end()};
}

DeviceDetector::DeviceDetector(const fs::path& root)
    : detection_(detect(vendor_records(), this_system(checked_root(root)))) {}

bool DeviceDetector::supports_fp64() const {
  return detection_.vendor.capabilities.fp64 && settings().enabled_types.fp64;
}

bool DeviceDetector::supports_bf16() const {
  return detection_.vendor.capabilities.bf16 && settings().enabled_types.bf16;
}

bool DeviceDetector::supports_int64() const {
  return detection_.vendor.capabilities.int64 && settings().enabled_types.int64;
}

int DeviceDetector::device_count() const {
  // Threads that race here count alike, so no lock is held while a driver starts.
  if (device_count_ < 0) device_count_ = count_devices(*find_vendor(vendor_name()));
  return device_count_;
}

}  // namespace gems
