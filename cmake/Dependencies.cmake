# The libraries that libgems is built with. All are compiled in: none is needed at run time.

find_package(Threads REQUIRED)
find_package(CLI11 2 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_path(GEMS_TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
find_path(GEMS_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(gems_private INTERFACE)
target_include_directories(gems_private INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime/include ${PROJECT_BINARY_DIR}/generated)
target_include_directories(gems_private SYSTEM INTERFACE
  ${GEMS_TOML_INCLUDE_DIR} ${GEMS_XXHASH_INCLUDE_DIR})
target_link_libraries(gems_private INTERFACE fmt::fmt-header-only Threads::Threads ${CMAKE_DL_LIBS})
