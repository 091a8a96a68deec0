#pragma once

#include <string_view>

namespace gems {

/// A copy that is never freed. Equal texts share one, so it is only for those that are few.
const char* lasting(std::string_view text);

}  // namespace gems
