// Stands in for the drivers, to show when the detector would start one.
#include "tests/unit/detector/fake_count.h"

#include "runtime/device/device_count.h"

namespace gems {

std::vector<std::string>& test::counted_vendors() {
  static std::vector<std::string> vendors;
  return vendors;
}

int count_devices(const VendorRecord& vendor) {
  test::counted_vendors().push_back(vendor.name);
  return test::kFakeDeviceCount;
}

}  // namespace gems
