# gems_simulated_library(TARGET FILE VENDOR SOURCES... USES...)
# Builds FILE, below this build folder, and puts a record beside it: the vendor's own, but for the
# library. It has no soname, so whatever else in the process asks for the real one does not get it.
function(gems_simulated_library target file vendor)
  cmake_parse_arguments(PARSE_ARGV 3 library "" "" "SOURCES;USES")
  set(file ${CMAKE_CURRENT_BINARY_DIR}/${file})
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file FILENAME name)
  add_library(${target} MODULE ${library_SOURCES})
  target_link_libraries(${target} PRIVATE gems_simulated_machine gems_sdk_${vendor} ${library_USES})
  target_link_options(${target} PRIVATE LINKER:--no-undefined LINKER:-Bsymbolic-functions)
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${folder})

  set(real ${PROJECT_SOURCE_DIR}/vendors/${vendor})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${real}/vendor.toml)
  file(READ ${real}/vendor.toml record)
  string(REGEX REPLACE "\nlibrary = [^\n]*" "\nlibrary = \"./${name}\"" record "${record}")
  file(WRITE ${folder}/vendor.toml "${record}")
  file(CREATE_LINK ${real}/tuning.toml ${folder}/tuning.toml SYMBOLIC)
endfunction()

# The tests of both_test.cpp, capture_test.cpp and NAME_test.cpp, as the program NAME_test.
function(gems_simulated_test name vendor)
  add_executable(${name}_test ${name}_test.cpp)
  target_link_libraries(${name}_test PRIVATE gems_cuda_like_tests gems_device gems_drivers
                        gems_sdk_${vendor} gems_test_sandbox GTest::gmock_main)
  target_compile_definitions(${name}_test PRIVATE SIMULATED_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(${name}_test gems_simulated_${name})
endfunction()
