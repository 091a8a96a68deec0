find_package(benchmark REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(gems_bench_limits MODULE limits.cpp)
set_target_properties(gems_bench_limits PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(gems_bench_limits PRIVATE -ffp-contract=fast)
target_link_libraries(gems_bench_limits PRIVATE OpenMP::OpenMP_CXX)

add_executable(gems_bench latency.cpp main.cpp report.cpp)
add_dependencies(gems_bench gems_bench_limits)
set_target_properties(gems_bench PROPERTIES OUTPUT_NAME gems-bench)
target_include_directories(gems_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(gems_bench PRIVATE
  GEMS_SAMPLE_INPUT="${PROJECT_SOURCE_DIR}/examples/logits.npy")
target_link_libraries(gems_bench PRIVATE
  Gems::gems benchmark::benchmark gems_fmt nlohmann_json::nlohmann_json)
