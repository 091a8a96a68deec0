#pragma once

#include <optional>

#include "runtime/device/finding.h"
#include "runtime/device/system.h"
#include "runtime/device/vendor_record.h"

namespace gems {

/// Looks for the vendor's host attributes, loaded libraries and device nodes; gives nothing if its
/// record names none. Starts no process, loads no library and opens no node.
std::optional<Finding> quick_check(const VendorRecord& vendor, const System& system);

}  // namespace gems
