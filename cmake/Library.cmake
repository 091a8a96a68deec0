# libgems: all the parts, of which only what is marked GEMS_API can be seen.

get_property(parts GLOBAL PROPERTY GEMS_PARTS)
add_library(gems SHARED)
add_library(Gems::gems ALIAS gems)
target_link_libraries(gems PRIVATE ${parts})
target_include_directories(gems INTERFACE ${PROJECT_SOURCE_DIR}/runtime/include)
target_compile_features(gems INTERFACE cxx_std_20)
set_target_properties(gems PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
# Its threads and fork handlers outlive a dlclose, so its code must too.
target_link_options(gems PRIVATE LINKER:-z,nodelete LINKER:--no-undefined
                    LINKER:-Bsymbolic-functions)

# With the build folder on CMAKE_PREFIX_PATH, find_package(Gems) gives Gems::gems.
export(TARGETS gems NAMESPACE Gems:: FILE ${PROJECT_BINARY_DIR}/GemsConfig.cmake)
