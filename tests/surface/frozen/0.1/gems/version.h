// The release of these headers, and that of the library. docs/compatibility.md says what each
// number promises. This is plain C, and the one place where the release is written.
#ifndef GEMS_VERSION_H
#define GEMS_VERSION_H

// NOLINTBEGIN(modernize-*): this is C, and the numbers are for `#if`.
#include "gems/export.h"

#define GEMS_VERSION_MAJOR 0
#define GEMS_VERSION_MINOR 1
#define GEMS_VERSION_PATCH 0

#ifdef __cplusplus
extern "C" {
#endif

/// The release of the library that is loaded, like "0.1.0".
GEMS_API const char* gems_version(void);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*)

#endif
