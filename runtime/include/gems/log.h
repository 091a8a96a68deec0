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

/// Receives the lines that one launch of a kernel has printed, each with its newline, on the thread
/// that ran the launch.
using PrintSink = std::function<void(std::string_view lines)>;

/// Sends what kernels print to `sink`. Without one it goes to the log sink, as `info` and whatever
/// `GEMS_LOG` says; without that, to standard output.
GEMS_API void set_print_sink(PrintSink sink);

}  // namespace gems
