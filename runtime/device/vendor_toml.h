#pragma once

#include <filesystem>
#include <string_view>

#include "runtime/device/vendor_record.h"

namespace gems {

/// The record in `text`, which was read from `file`. Throws `io`, with the file and the cause.
VendorRecord parse_vendor_toml(std::string_view text, const std::filesystem::path& file);

}  // namespace gems
