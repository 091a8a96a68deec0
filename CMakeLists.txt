cmake_minimum_required(VERSION 3.25)
project(Gems VERSION 0.1.0 LANGUAGES CXX)

option(GEMS_BUILD_COMPILER "Build gems-compiler, which needs LLVM, MLIR and lld 22" ON)
option(GEMS_BUILD_TESTS "Build the tests" OFF)
option(GEMS_BUILD_BENCH "Build the benchmarks, which need oneDNN 3.10 or later" OFF)
option(GEMS_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(runtime)
add_subdirectory(tools)

if(GEMS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
