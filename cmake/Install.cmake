# What `cmake --install` copies, and the package that find_package(Gems) finds there or in the build
# folder. Both have bin/ and lib/ side by side, since libgems looks for its compiler in ../bin.

include(CMakePackageConfigHelpers)
set(package lib/cmake/Gems)

# The same run path serves both. One that CMake rewrites on installing would be padded with an empty
# entry, which stands for the working directory.
function(gems_install target)
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                        INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} ${ARGN})
endfunction()

# Writes FILE.cmake, which defines the targets that were installed with `EXPORT FILE`.
function(gems_export file)
  export(EXPORT ${file} NAMESPACE Gems:: FILE ${PROJECT_BINARY_DIR}/${file}.cmake)
  install(EXPORT ${file} NAMESPACE Gems:: DESTINATION ${package})
endfunction()

gems_install(gems EXPORT GemsTargets DESTINATION lib)
install(TARGETS gems_plugin EXPORT GemsTargets)
install(DIRECTORY runtime/include/ ${PROJECT_BINARY_DIR}/include/ DESTINATION include)
gems_export(GemsTargets)

set_target_properties(gems_command PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
gems_install(gems_command DESTINATION bin)
if(GEMS_BUILD_COMPILER)
  gems_install(gems_compiler DESTINATION bin)
endif()

if(TARGET gems_mpi)
  set_target_properties(gems_mpi PROPERTIES INSTALL_RPATH $ORIGIN)
  # Optional, since a build of just the command leaves it out.
  gems_install(gems_mpi EXPORT GemsMpiTargets DESTINATION lib OPTIONAL)
  install(DIRECTORY runtime/mpi/include/ DESTINATION include)
  gems_export(GemsMpiTargets)
endif()

set(libraries lib)
configure_file(cmake/GemsConfig.cmake.in GemsConfig.cmake @ONLY)
set(libraries ../..)
configure_file(cmake/GemsConfig.cmake.in generated/GemsConfig.cmake.installed @ONLY)
write_basic_package_version_file(GemsConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/generated/GemsConfig.cmake.installed DESTINATION ${package}
        RENAME GemsConfig.cmake)
install(FILES ${PROJECT_BINARY_DIR}/GemsConfigVersion.cmake DESTINATION ${package})
