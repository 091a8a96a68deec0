#pragma once

#include "runtime/device/vendor_record.h"

namespace gems {

/// Starts the vendor's driver and counts its devices; 0 if no driver opens. Several threads may
/// call it at once.
int count_devices(const VendorRecord& vendor);

}  // namespace gems
