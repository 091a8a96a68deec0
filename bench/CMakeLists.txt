set(GEMS_ONEDNN_DIR "$ENV{GEMS_ONEDNN_DIR}" CACHE PATH "The prefix of oneDNN 3.10 or later")
find_package(benchmark REQUIRED)

add_executable(gems_bench contest.cpp latency.cpp main.cpp operators.cpp report.cpp)
set_target_properties(gems_bench PROPERTIES OUTPUT_NAME gems-bench)
target_include_directories(gems_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(gems_bench PRIVATE
  GEMS_SAMPLE_INPUT="${PROJECT_SOURCE_DIR}/examples/logits.npy")
# Named, not searched for, so that a prefix with only headers is enough for the linter.
target_include_directories(gems_bench SYSTEM PRIVATE ${GEMS_ONEDNN_DIR}/include)
target_link_directories(gems_bench PRIVATE ${GEMS_ONEDNN_DIR}/lib)
target_link_libraries(gems_bench PRIVATE
  Gems::gems benchmark::benchmark fmt::fmt-header-only nlohmann_json::nlohmann_json dnnl gomp)
