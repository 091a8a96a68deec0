#pragma once

#include <string>
#include <string_view>

#include "gems/log.h"

namespace gems {

/// Whether `GEMS_LOG` admits the level.
bool is_logged(LogLevel level);

/// Passes `message` to the sink if it does.
void log(LogLevel level, std::string_view message);

/// Passes on what a kernel has printed, as `set_print_sink` says.
void print_lines(std::string_view lines);

/// Logs a warning, unless one with this `topic` was logged before, or very many others were.
void warn_once(const std::string& topic, std::string_view message);

/// Makes `warn_once` start afresh.
void forget_warnings();

}  // namespace gems
