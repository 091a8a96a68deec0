# The libraries that libgems is built with. All are compiled in: none is needed at run time.

find_package(Threads REQUIRED)
find_package(CLI11 2 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_path(GEMS_TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
find_path(GEMS_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
# Only types. A host that includes gems/c_api.h needs it too, in any release from 0.6.
find_path(GEMS_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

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
