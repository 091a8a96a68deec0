# Run as a script: writes OUTPUT, a header with a hash of SOURCES and of LLVM_VERSION.

set(everything "${LLVM_VERSION}")
foreach(source IN LISTS SOURCES)
  file(SHA256 ${source} hash)
  string(APPEND everything ${hash})
endforeach()
string(SHA256 identity "${everything}")
string(SUBSTRING ${identity} 0 24 identity)
file(WRITE ${OUTPUT} "#pragma once\n#define GEMS_COMPILER_IDENTITY \"${identity}\"\n")
