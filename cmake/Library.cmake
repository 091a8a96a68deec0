# libgems: all the parts, of which only what is marked GEMS_API can be seen.

get_property(parts GLOBAL PROPERTY GEMS_PARTS)
add_library(gems SHARED)
add_library(Gems::gems ALIAS gems)
target_link_libraries(gems PRIVATE ${parts})
target_include_directories(gems INTERFACE ${PROJECT_SOURCE_DIR}/runtime/include)
target_compile_features(gems INTERFACE cxx_std_20)
# Its threads and fork handlers outlive a dlclose, so its code must too.
target_link_options(gems PRIVATE LINKER:-z,nodelete LINKER:--no-undefined
                    LINKER:-Bsymbolic-functions)
