# Settings that every target of the project shares.

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# libgems looks for its compiler in ../bin. The expression keeps a generator with several
# configurations from adding a folder of its own at the end.
get_property(has_several GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
set(output ${PROJECT_BINARY_DIR})
if(has_several)
  string(APPEND output /$<CONFIG>)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${output}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${output}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# Designated initialisers leave out the members that have defaults.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
if(GEMS_WERROR)
  add_compile_options(-Werror)
  # Clang 22 objects to what std::stable_sort uses in the library of GCC 12.
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
endif()

# Where every processor can fuse a product with a sum, compilers do. References and the constants in
# kernels must round as they do on x86-64.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-ffp-contract=off)
endif()

set(GEMS_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(GEMS_SANITIZE)
  add_compile_options(-fsanitize=${GEMS_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
                      -O1 -g1)
  # Instrumented code gives GCC false alarms.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  add_link_options(-fsanitize=${GEMS_SANITIZE})
  # By default Clang puts its runtime only in programs, and libgems may leave no symbol undefined.
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir OUTPUT_VARIABLE resources
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    add_link_options(-shared-libsan LINKER:-rpath,${resources}/lib/linux)
  endif()
endif()

# With base_dir, every checkout shares one cache. The sloppiness admits precompiled headers.
find_program(GEMS_CCACHE ccache)
if(GEMS_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros ${GEMS_CCACHE})
endif()

# A part of libgems. Parts are object libraries, so that tests can reach what libgems hides.
function(gems_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "SOURCES;USES")
  add_library(${name} OBJECT ${part_SOURCES})
  target_link_libraries(${name} PUBLIC gems_private ${part_USES})
  gems_use_precompiled(gems_headers ${name})
  # Object libraries do not pass their objects on to indirect users by themselves.
  target_sources(${name} INTERFACE $<TARGET_OBJECTS:${name}>)
  set_property(GLOBAL APPEND PROPERTY GEMS_PARTS ${name})
endfunction()

# These sources are optimised for size, since libgems has a budget.
function(gems_seldom_run)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -Os SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# Builds every generated header, so that a linter can read the sources without compiling them.
add_custom_target(gems_generated)
