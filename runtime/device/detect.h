#pragma once

#include <span>

#include "gems/detector.h"
#include "runtime/device/system.h"
#include "runtime/device/vendor_record.h"

namespace gems {

/// Chooses the vendor of `system`. The records are as `load_vendor_records` gives them: highest
/// priority first, and with "cpu" among them.
Detection detect(std::span<const VendorRecord> records, const System& system);

}  // namespace gems
