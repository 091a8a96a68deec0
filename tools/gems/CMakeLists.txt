add_subdirectory(files)

add_executable(gems_command
  bundle.cpp cache.cpp call_list.cpp
  arguments.cpp check.cpp command_line.cpp compile.cpp detect.cpp devices.cpp doctor.cpp explain.cpp
  literals.cpp main.cpp ops.cpp report.cpp run.cpp tensor_text.cpp tune.cpp
  # libgems hides these, and the command uses it as any other program would.
  ${PROJECT_SOURCE_DIR}/runtime/core/file.cpp ${PROJECT_SOURCE_DIR}/runtime/core/text.cpp
  ${PROJECT_SOURCE_DIR}/runtime/core/escape.cpp ${PROJECT_SOURCE_DIR}/runtime/core/user_text.cpp)
target_link_libraries(gems_command PRIVATE
  Gems::gems gems_files CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(gems_command PROPERTIES OUTPUT_NAME gems)
gems_precompiled(gems_command_headers HEADERS <nlohmann/json.hpp> USES nlohmann_json::nlohmann_json
                 OPTIONS ${CMAKE_CXX_COMPILE_OPTIONS_PIE})
gems_use_precompiled(gems_command_headers gems_command)
if(GEMS_BUILD_COMPILER)
  add_dependencies(gems_command gems_compiler)
endif()
