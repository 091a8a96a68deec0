#pragma once

/// Marks what libgems exports. Everything else in it is hidden.
#define GEMS_API __attribute__((visibility("default")))
