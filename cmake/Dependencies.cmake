# The libraries that libgems is built with. All are compiled in: none is needed at run time.

find_package(Threads REQUIRED)
find_package(CLI11 2 QUIET)
find_package(fmt 9 QUIET)
find_package(nlohmann_json 3.11 QUIET)
find_path(GEMS_TOML_INCLUDE_DIR toml++/toml.h)
find_path(GEMS_XXHASH_INCLUDE_DIR xxhash.h)
find_path(GEMS_DLPACK_INCLUDE_DIR dlpack/dlpack.h)

set(evidence CLI11_FOUND fmt_FOUND nlohmann_json_FOUND
             GEMS_TOML_INCLUDE_DIR GEMS_XXHASH_INCLUDE_DIR GEMS_DLPACK_INCLUDE_DIR)
set(packages libcli11-dev libfmt-dev nlohmann-json3-dev
             libtomlplusplus-dev libxxhash-dev libdlpack-dev)
set(missing "")
foreach(sign package IN ZIP_LISTS evidence packages)
  if(NOT ${sign})
    string(APPEND missing " ${package}")
  endif()
endforeach()
if(missing)
  message(FATAL_ERROR "Libraries are missing or too old. By Debian's names:${missing}. Run "
    "./dev build, which installs all that is needed; or add their prefix to CMAKE_PREFIX_PATH.")
endif()

# Debian has no static fmt, and as a header-only library it adds four seconds to every file.
if(fmt_VERSION VERSION_LESS 10)
  add_library(gems_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt.cpp)
  target_include_directories(gems_fmt SYSTEM PUBLIC
    $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
else()
  add_library(gems_fmt INTERFACE)
  target_link_libraries(gems_fmt INTERFACE fmt::fmt-header-only)
endif()

add_library(gems_private INTERFACE)
target_include_directories(gems_private INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime/include ${PROJECT_BINARY_DIR}/generated)
target_include_directories(gems_private SYSTEM INTERFACE
  ${GEMS_TOML_INCLUDE_DIR} ${GEMS_XXHASH_INCLUDE_DIR})
target_link_libraries(gems_private INTERFACE gems_fmt Threads::Threads ${CMAKE_DL_LIBS})
