# What `cmake --install` copies, in the components gems_runtime, gems_compiler and gems_development.
# bin/ and lib/ are always side by side, since libgems looks for its compiler in ../bin.

include(CMakePackageConfigHelpers)
set(package lib/cmake/Gems)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME gems_development)

# gems_install(TARGET RUN_PATH ARGUMENTS...)
# The same run path serves the build folder. One that CMake rewrites on installing would be padded
# with an empty entry, which stands for the working directory.
function(gems_install target run_path)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH ${run_path} BUILD_WITH_INSTALL_RPATH ON
                        INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} ${ARGN})
endfunction()

# Writes FILE.cmake, which defines the targets that were installed with `EXPORT FILE`.
function(gems_export file)
  export(EXPORT ${file} NAMESPACE Gems:: FILE ${PROJECT_BINARY_DIR}/${file}.cmake)
  install(EXPORT ${file} NAMESPACE Gems:: DESTINATION ${package})
endfunction()

# Programs and libraries.

set(as_library LIBRARY DESTINATION lib COMPONENT gems_runtime)
if(SKBUILD)
  # A wheel has no links. Its one file has the soname, and a script leads the linker there.
  set_property(TARGET gems PROPERTY VERSION)
  list(APPEND as_library NAMELINK_SKIP)
  file(WRITE ${PROJECT_BINARY_DIR}/generated/libgems.so "INPUT(libgems.so.0)\n")
  install(FILES ${PROJECT_BINARY_DIR}/generated/libgems.so DESTINATION lib)
else()
  list(APPEND as_library NAMELINK_COMPONENT gems_development)
endif()

gems_install(gems $ORIGIN/gems EXPORT GemsTargets ${as_library})
install(TARGETS gems_plugin EXPORT GemsTargets)
install(DIRECTORY runtime/include/ ${PROJECT_BINARY_DIR}/include/ DESTINATION include)
gems_export(GemsTargets)

gems_install(gems_command $ORIGIN/../lib DESTINATION bin COMPONENT gems_runtime)
if(GEMS_BUILD_COMPILER)
  gems_install(gems_compiler $ORIGIN/../lib/gems DESTINATION bin COMPONENT gems_compiler)
endif()

if(TARGET gems_mpi)
  # Optional, since a build of just the command leaves it out.
  gems_install(gems_mpi $ORIGIN EXPORT GemsMpiTargets ${as_library} OPTIONAL)
  install(DIRECTORY runtime/mpi/include/ DESTINATION include)
  gems_export(GemsMpiTargets)
endif()

# Kernels for the CPU call SLEEF, which few systems have.
find_library(GEMS_SLEEF_LIBRARY libsleef.so.3 DOC "The SLEEF to install with Gems, or OFF")
if(GEMS_SLEEF_LIBRARY)
  file(REAL_PATH ${GEMS_SLEEF_LIBRARY} sleef)
  install(FILES ${sleef} DESTINATION lib/gems RENAME libsleef.so.3 COMPONENT gems_runtime)
else()
  message(STATUS "No SLEEF will be installed, so kernels with such as sin need the system's")
endif()

# The notices of the code that is copied or compiled in, where the system keeps them as Debian does.
foreach(other IN ITEMS libclc-22 libcli11-dev libdlpack-dev libfmt-dev liblld-22-dev libmlir-22-dev
        libsleef3 libtomlplusplus-dev libxxhash-dev libzstd-dev llvm-22-dev nlohmann-json3-dev
        zlib1g-dev)
  if(EXISTS /usr/share/doc/${other}/copyright)
    file(REAL_PATH /usr/share/doc/${other}/copyright notice)
    install(FILES ${notice} DESTINATION share/doc/gems/third_party RENAME ${other}.txt
            COMPONENT gems_runtime)
  endif()
endforeach()

# How a build finds it. find_package(Gems) also works on the build folder.

set(libraries lib)
configure_file(cmake/GemsConfig.cmake.in GemsConfig.cmake @ONLY)
set(libraries ../..)
configure_file(cmake/GemsConfig.cmake.in generated/GemsConfig.cmake.installed @ONLY)
write_basic_package_version_file(GemsConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/generated/GemsConfig.cmake.installed DESTINATION ${package}
        RENAME GemsConfig.cmake)
install(FILES ${PROJECT_BINARY_DIR}/GemsConfigVersion.cmake DESTINATION ${package})

configure_file(cmake/gems.pc.in generated/gems.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/generated/gems.pc DESTINATION lib/pkgconfig)

# `cpack` packs all that as gems-VERSION-linux-PROCESSOR.tar.gz.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME gems-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CHECKSUM SHA256)
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
