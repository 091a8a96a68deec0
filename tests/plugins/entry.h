#pragma once

#include "gems/plugin.h"

namespace gems::mock {

/// The table of the board that the plug-in's file is named after.
const gems_plugin* enter(const char* file, const gems_host* host);

}  // namespace gems::mock
