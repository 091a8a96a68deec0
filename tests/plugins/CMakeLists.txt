# Test doubles of vendors' libraries. A test links gems_mock to set up its boards, and has Gems load
# copies of the other two.
add_library(gems_mock SHARED driver.cpp lazy_streams.cpp)
target_include_directories(gems_mock PUBLIC ${PROJECT_SOURCE_DIR}
                                            ${PROJECT_SOURCE_DIR}/runtime/include)
target_compile_options(gems_mock PRIVATE -O1)

add_library(gems_mock_plugin MODULE entry.cpp)
target_link_libraries(gems_mock_plugin PRIVATE gems_mock ${CMAKE_DL_LIBS})

add_library(gems_mock_runtime MODULE runtime.cpp)
target_link_options(gems_mock_runtime PRIVATE LINKER:-soname,libcuda.so.1)

set_target_properties(gems_mock gems_mock_plugin gems_mock_runtime PROPERTIES
                      CXX_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
