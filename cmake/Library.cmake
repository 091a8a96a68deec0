# libgems: all the parts, of which only what is marked GEMS_API can be seen.

set(exports ${PROJECT_BINARY_DIR}/generated/exports.map)
configure_file(cmake/exports.map.in ${exports} @ONLY)

# A shared library that is called Gems::NAME in the package, with public headers in `headers`.
function(gems_library target name headers)
  add_library(${target} SHARED)
  add_library(Gems::${name} ALIAS ${target})
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${headers}> $<INSTALL_INTERFACE:include>)
  # CMake fails on a feature of C++ in a folder that has only C, if another folder has C++.
  target_compile_features(${target} INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
  # The soname is that of the C interface, and never changes. C++ goes by the symbols' versions.
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                        SOVERSION 0 LINK_DEPENDS ${exports})
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  # Its threads and its fork and exit handlers outlive a dlclose, so its code must too.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:--no-undefined
                      LINKER:-Bsymbolic-functions)
endfunction()

get_property(parts GLOBAL PROPERTY GEMS_PARTS)
gems_library(gems gems ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(gems PRIVATE ${parts})

# gems/c_api.h takes this copy where the host has no DLPack of its own.
configure_file(${GEMS_DLPACK_INCLUDE_DIR}/dlpack/dlpack.h include/gems/third_party/dlpack.h COPYONLY)
target_include_directories(gems INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)

# A plug-in needs only gems/plugin.h, and no C++.
add_library(gems_plugin INTERFACE)
add_library(Gems::plugin ALIAS gems_plugin)
target_include_directories(gems_plugin INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include> $<INSTALL_INTERFACE:include>)
set_target_properties(gems_plugin PROPERTIES EXPORT_NAME plugin)
