# libgems: all the parts, of which only what is marked GEMS_API can be seen.

# A shared library that is called Gems::NAME in the package, with public headers in `headers`.
function(gems_library target name headers)
  add_library(${target} SHARED)
  add_library(Gems::${name} ALIAS ${target})
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${headers}> $<INSTALL_INTERFACE:include>)
  target_compile_features(${target} INTERFACE cxx_std_20)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  # Its threads and its fork and exit handlers outlive a dlclose, so its code must too.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:--no-undefined
                      LINKER:-Bsymbolic-functions)
endfunction()

get_property(parts GLOBAL PROPERTY GEMS_PARTS)
gems_library(gems gems ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(gems PRIVATE ${parts})

# A plug-in needs only gems/plugin.h, and no C++.
add_library(gems_plugin INTERFACE)
add_library(Gems::plugin ALIAS gems_plugin)
target_include_directories(gems_plugin INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include> $<INSTALL_INTERFACE:include>)
set_target_properties(gems_plugin PROPERTIES EXPORT_NAME plugin)
