// The mock's plug-in. A copy that is called NAME.so brings what the board NAME has.

#include "tests/plugins/entry.h"

#include <dlfcn.h>

const gems_plugin* gems_plugin_entry(const gems_host* host) {
  static const char in_this_copy = 0;
  Dl_info library{};
  dladdr(&in_this_copy, &library);
  return gems::mock::enter(library.dli_fname, host);
}
