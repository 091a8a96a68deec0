# Reading the headers of the standard library, fmt and GoogleTest is two fifths of what GCC does for
# one of our files, so it reads them once. Nothing of ours is among them, and the linter goes
# without, which shows a missing include. CMAKE_DISABLE_PRECOMPILE_HEADERS turns this off.
#
# GCC forgets which warnings those headers silence for themselves. That can give a false alarm about
# the bounds of a std::string, and is likelier in instrumented code, which therefore goes without.

# gems_precompiled(NAME [HEADERS header...] [OPTIONS option...] [USES library...])
function(gems_precompiled name)
  cmake_parse_arguments(PARSE_ARGV 1 set "" "" "HEADERS;OPTIONS;USES")
  set(empty ${PROJECT_BINARY_DIR}/generated/${name}.cpp)
  file(CONFIGURE OUTPUT ${empty} CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${empty})
  target_link_libraries(${name} PRIVATE gems_private ${set_USES})
  target_compile_options(${name} PRIVATE ${set_OPTIONS})
  target_precompile_headers(${name} PRIVATE
    <algorithm> <array> <atomic> <chrono> <cmath> <filesystem> <functional> <map> <memory> <mutex>
    <optional> <span> <string> <thread> <unordered_map> <variant> <vector> <fmt/format.h>
    ${set_HEADERS})
endfunction()

# gems_use_precompiled(NAME TARGET...)
# A file whose options do not suit the set gets a warning, and reads the headers itself.
function(gems_use_precompiled name)
  if(GEMS_SANITIZE OR NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    return()
  endif()
  foreach(target IN LISTS ARGN)
    target_precompile_headers(${target} REUSE_FROM ${name})
    target_compile_options(${target} PRIVATE -Wno-error=invalid-pch)
  endforeach()
endfunction()

gems_precompiled(gems_headers)
