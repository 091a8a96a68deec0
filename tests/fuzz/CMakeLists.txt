# The fuzzers, which `./dev fuzz` builds and runs, and the unit tests that keep their targets working.
#
# A fuzzer is a file in targets/. Clang compiles it and the parsers that it is for, with coverage and
# sanitizers. All else comes from the ordinary build, so a fuzzer takes a few files to build.

set(root ${PROJECT_SOURCE_DIR})

add_library(gems_fuzz_support STATIC mutator.cpp target.cpp ${root}/tools/gems/literals.cpp)
target_link_libraries(gems_fuzz_support PUBLIC gems_private PRIVATE gems_ops gems_drivers gems_files)

add_library(gems_fuzz_entry OBJECT EXCLUDE_FROM_ALL libfuzzer.cpp)
target_link_libraries(gems_fuzz_entry PRIVATE gems_private)

# gems_replay(NAME SOURCE...)
function(gems_replay name)
  add_executable(${name}_test replay.cpp ${ARGN})
  target_link_libraries(${name}_test PRIVATE gems_fuzz_support)
  target_compile_options(${name}_test PRIVATE -O0)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${root})
  add_dependencies(gems_tests ${name}_test)
endfunction()

# gems_fuzzer(NAME PARSER...), where each parser's source is relative to the project's root.
function(gems_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${root}/ OUTPUT_VARIABLE parsers)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL targets/${name}.cpp ${parsers})
  target_link_libraries(fuzz_${name} PRIVATE gems_fuzz_entry gems_fuzz_support nlohmann_json::nlohmann_json)
  set(flags -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  target_compile_options(fuzz_${name} PRIVATE ${flags} -O1 -g1 -D_GLIBCXX_ASSERTIONS -w)
  # The instrumented objects come first, and so take the place of the ordinary ones.
  target_link_options(fuzz_${name} PRIVATE ${flags} -fuse-ld=lld LINKER:--allow-multiple-definition)
  set_target_properties(fuzz_${name} PROPERTIES
    CXX_COMPILER_LAUNCHER ${CMAKE_CURRENT_SOURCE_DIR}/with-clang
    CXX_LINKER_LAUNCHER ${CMAKE_CURRENT_SOURCE_DIR}/with-clang
    EXPORT_COMPILE_COMMANDS OFF
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
endfunction()

file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
list(FILTER targets EXCLUDE REGEX /ttir.cpp$)
gems_replay(fuzz_targets ${targets})

gems_fuzzer(tensor_files
  tools/gems/files/input_file.cpp tools/gems/files/npy.cpp tools/gems/files/safetensors.cpp
  runtime/core/tensor.cpp)
gems_fuzzer(binaries
  runtime/kernel/disk_cache.cpp runtime/kernel/protocol.cpp runtime/kernel/report_text.cpp)
gems_fuzzer(bundles
  runtime/kernel/bundle/fields.cpp runtime/kernel/bundle/format.cpp runtime/kernel/bundle/identity.cpp
  runtime/registry/bundle/workload.cpp)
gems_fuzzer(words
  runtime/core/dtype.cpp runtime/core/escape.cpp runtime/core/placement.cpp runtime/core/tensor.cpp
  runtime/core/text.cpp runtime/core/user_text.cpp runtime/device/request.cpp
  runtime/device/target.cpp tools/gems/literals.cpp)
gems_fuzzer(records
  runtime/core/user_text.cpp runtime/device/toml.cpp runtime/device/tuning.cpp
  runtime/device/vendor_toml.cpp runtime/registry/conformance/skips.cpp)
gems_fuzzer(registry runtime/core/text.cpp runtime/registry/schema.cpp runtime/registry/tuning/store.cpp)

if(NOT GEMS_BUILD_COMPILER)
  return()
endif()

gems_replay(fuzz_ttir targets/ttir.cpp)
target_link_libraries(fuzz_ttir_test PRIVATE gems_compiler_parts)

# The compiler's front end is instrumented, by folders as in the ordinary build. The back ends run
# too, and may crash, but do not guide the search.
set(front_end pipeline.cpp dialect/*.cpp reports/*.cpp transforms/*.cpp)
list(TRANSFORM front_end PREPEND ${root}/runtime/compiler/)
file(GLOB front_end CONFIGURE_DEPENDS RELATIVE ${root} ${front_end})
gems_fuzzer(ttir ${front_end} runtime/core/user_text.cpp runtime/kernel/digest.cpp)
foreach(source IN LISTS front_end)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${root}/${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(fuzz_ttir PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
add_library(gems_fuzz_compiler STATIC EXCLUDE_FROM_ALL)
target_link_libraries(gems_fuzz_compiler PRIVATE gems_compiler_parts)
target_link_libraries(fuzz_ttir PRIVATE gems_fuzz_compiler gems_llvm)
target_include_directories(fuzz_ttir SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated/tt)
target_compile_options(fuzz_ttir PRIVATE -O0)
