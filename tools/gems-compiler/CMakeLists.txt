add_executable(gems_compiler main.cpp)
target_link_libraries(gems_compiler PRIVATE gems_compiler_parts gems_protocol CLI11::CLI11)
target_compile_options(gems_compiler PRIVATE -O1)
set_target_properties(gems_compiler PROPERTIES OUTPUT_NAME gems-compiler)
