# gems/c_api.h from plain C. Each file NAME_test.c is a program, since some state lasts for good.
# They are built with today's headers and with each frozen copy, and all run on today's library.
# docs/compatibility.md says how to test what is newer than a copy.

function(gems_c_tests prefix headers)
  add_library(${prefix}_test_plugin MODULE plugin.c)
  target_include_directories(${prefix}_test_plugin PRIVATE ${headers})
  set_target_properties(${prefix}_test_plugin PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

  set(support ${prefix}_test_support)
  add_library(${support} OBJECT support.c)
  target_link_libraries(${support} INTERFACE $<LINK_ONLY:Gems::gems>)
  target_include_directories(${support} PUBLIC ${headers})
  target_include_directories(${support} SYSTEM PUBLIC ${GEMS_DLPACK_INCLUDE_DIR})
  target_compile_definitions(${support} PUBLIC _XOPEN_SOURCE=700 VERSION="${PROJECT_VERSION}"
                             PRIVATE PLUGIN_FILE="$<TARGET_FILE:${prefix}_test_plugin>")

  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
  foreach(source IN LISTS sources)
    string(REPLACE _test.c "" name ${prefix}_${source})
    add_executable(${name}_test ${source})
    target_link_libraries(${name}_test PRIVATE ${support})
    set_target_properties(${name}_test PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_dependencies(${name}_test ${prefix}_test_plugin)
    add_test(NAME ${name} COMMAND ${name}_test)
    if(GEMS_TEST_COMPILER)
      set_tests_properties(${name} PROPERTIES ENVIRONMENT TEST_COMPILER=${GEMS_TEST_COMPILER})
    endif()
    add_dependencies(gems_tests ${name}_test)
  endforeach()
endfunction()

gems_c_tests(c ${PROJECT_SOURCE_DIR}/runtime/include)

set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)  # The linter needs each source once.
file(GLOB releases CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/surface/frozen/*/gems)
foreach(release IN LISTS releases)
  cmake_path(GET release PARENT_PATH headers)
  cmake_path(GET headers FILENAME number)
  gems_c_tests(c_${number} ${headers})
endforeach()
