find_package(GTest REQUIRED)

gems_precompiled(gems_test_headers HEADERS <gmock/gmock.h> USES GTest::gmock
                 OPTIONS -O1 ${CMAKE_CXX_COMPILE_OPTIONS_PIE})

add_library(gems_test_support STATIC support/tensors.cpp)
# Not in the archive, since nothing refers to the environment that it sets up.
add_library(gems_test_sandbox OBJECT support/sandbox.cpp)
target_link_libraries(gems_test_sandbox PUBLIC gems_test_support)
target_link_libraries(gems_test_support PUBLIC gems_private GTest::gmock)

set(GEMS_TEST_COMPILER "" CACHE FILEPATH "A gems-compiler for the tests, if this build has none")

# `gems_tests` builds every test program.
add_custom_target(gems_tests)
if(GEMS_BUILD_COMPILER)
  add_dependencies(gems_tests gems_compiler)
endif()

# A GoogleTest program from all the sources in tests/unit/NAME, linked with the given parts.
function(gems_unit_test name)
  file(GLOB sources CONFIGURE_DEPENDS unit/${name}/*.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock_main)
  if(NOT Gems::gems IN_LIST ARGN)
    target_link_libraries(${name}_test PRIVATE gems_test_sandbox)
  endif()
  target_compile_options(${name}_test PRIVATE -O1)
  gems_use_precompiled(gems_test_headers ${name}_test)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  if(GEMS_TEST_COMPILER)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT TEST_COMPILER=${GEMS_TEST_COMPILER})
  endif()
  add_dependencies(gems_tests ${name}_test)
endfunction()

gems_unit_test(core gems_device gems_drivers)
gems_unit_test(detector gems_detector gems_drivers)
gems_unit_test(ops gems_ops gems_drivers)
gems_unit_test(registry gems_ops gems_drivers)
gems_unit_test(ahead gems_ops gems_drivers)
gems_unit_test(bundle gems_ops gems_drivers)
# The sanitizers replace the allocator too.
if(NOT GEMS_SANITIZE)
  gems_unit_test(hot_path Gems::gems)
endif()
gems_unit_test(files gems_files gems_device gems_drivers)
gems_unit_test(kernel gems_kernel gems_drivers)
add_subdirectory(c)
add_subdirectory(fuzz)

add_subdirectory(package)
if(TARGET gems_mpi)
  add_subdirectory(mpi)
endif()

add_subdirectory(stress)

add_subdirectory(plugins)
# It has its own list of built-in drivers.
gems_unit_test(device gems_ops gems_mock)
target_sources(device_test PRIVATE
               "$<FILTER:$<TARGET_OBJECTS:gems_drivers>,EXCLUDE,builtin_drivers[^/]*$>")
add_dependencies(device_test gems_drivers gems_mock_plugin gems_mock_runtime)

# The command's tests build this plug-in themselves. Here it is for the linter.
add_library(gems_cli_mock OBJECT EXCLUDE_FROM_ALL cli/mock/driver.c cli/mock/operators.c)
target_include_directories(gems_cli_mock PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
target_compile_options(gems_cli_mock PRIVATE -Wno-unused-parameter)

# What stands in for GPUs and their drivers. Each suite builds the parts that it needs.
file(GLOB gpu_parts CONFIGURE_DEPENDS gpu/*/CMakeLists.txt)
foreach(part IN LISTS gpu_parts)
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder} EXCLUDE_FROM_ALL)
endforeach()
