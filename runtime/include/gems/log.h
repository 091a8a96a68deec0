#pragma once

#include <functional>
#include <string_view>

#include "gems/export.h"

namespace gems {

enum class LogLevel { debug, info, warn, error, off };

/// Receives each message at or above `GEMS_LOG`'s level, on whichever thread made it.
using LogSink = std::function<void(LogLevel, std::string_view message)>;

/// Sends all of Gems' output to `sink`. An empty one restores the default, standard error.
GEMS_API void set_log_sink(LogSink sink);

}  // namespace gems
