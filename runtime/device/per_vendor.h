#pragma once

#include <vector>

#include "runtime/core/lifetime.h"
#include "runtime/device/once.h"
#include "runtime/device/vendor_record.h"

namespace gems {

/// The one `T` of a record from `vendor_records()`: made from it at first use, and never destroyed.
template <class T>
const T& per_vendor(const VendorRecord& vendor) {
  struct All {
    std::vector<Once<T>> each{vendor_records().size()};
  };
  return immortal<All>().each.at(&vendor - vendor_records().data()).get([&] { return T(vendor); });
}

}  // namespace gems
