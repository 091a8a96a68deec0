# gems/c_api.h from plain C. Each file NAME_test.c is a program, since some state lasts for good.

add_library(c_test_plugin MODULE plugin.c)
target_link_libraries(c_test_plugin PRIVATE Gems::plugin)
set_target_properties(c_test_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(c_test_support OBJECT support.c)
target_link_libraries(c_test_support PUBLIC Gems::gems)
target_include_directories(c_test_support SYSTEM PUBLIC ${GEMS_DLPACK_INCLUDE_DIR})
target_compile_definitions(c_test_support PUBLIC _XOPEN_SOURCE=700
                           PRIVATE PLUGIN_FILE="$<TARGET_FILE:c_test_plugin>")

foreach(name ahead devices host operators registration streams)
  add_executable(c_${name}_test ${name}_test.c)
  target_link_libraries(c_${name}_test PRIVATE c_test_support)
  set_target_properties(c_${name}_test PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(c_${name}_test c_test_plugin)
  add_test(NAME c_${name} COMMAND c_${name}_test)
  if(GEMS_TEST_COMPILER)
    set_tests_properties(c_${name} PROPERTIES ENVIRONMENT TEST_COMPILER=${GEMS_TEST_COMPILER})
  endif()
  add_dependencies(gems_tests c_${name}_test)
endforeach()
target_compile_definitions(c_host_test PRIVATE VERSION="${PROJECT_VERSION}")
