file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(stress_test EXCLUDE_FROM_ALL ${sources})
target_link_libraries(stress_test PRIVATE gems_ops gems_drivers gems_test_sandbox GTest::gmock_main)
target_compile_options(stress_test PRIVATE -O1)
target_link_options(stress_test PRIVATE LINKER:--wrap=write) # For disk.cpp.
set_target_properties(stress_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# With a sanitizer it runs beside the unit tests. Otherwise it is a suite of its own.
if(GEMS_SANITIZE)
  add_test(NAME stress COMMAND stress_test --gtest_brief=1)
  set_tests_properties(stress PROPERTIES COST 1000 ENVIRONMENT TEST_COMPILER=${GEMS_TEST_COMPILER})
  add_dependencies(gems_tests stress_test)
endif()
