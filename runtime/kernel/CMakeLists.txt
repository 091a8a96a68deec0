# The compiler's identity is in every cache key, so libgems must know it without asking. A build
# without the compiler, which is to use another build's, is told GEMS_LLVM_VERSION.
file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/compiler/*)
file(GLOB codegens CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/vendors/*/codegen/*)
list(APPEND compiler_sources ${codegens} ${PROJECT_SOURCE_DIR}/cmake/EmbedMathLibrary.cmake)
foreach(shared IN ITEMS protocol.h protocol.cpp report_format.h ttir_text.h ttir_text.cpp)
  list(APPEND compiler_sources ${CMAKE_CURRENT_SOURCE_DIR}/${shared})
endforeach()
set(identity ${PROJECT_BINARY_DIR}/generated/compiler_identity.h)
add_custom_command(
  OUTPUT ${identity}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${identity} -DLLVM_VERSION=${GEMS_LLVM_VERSION}
          "-DSOURCES=${compiler_sources}" -P ${PROJECT_SOURCE_DIR}/cmake/CompilerIdentity.cmake
  DEPENDS ${compiler_sources} ${PROJECT_SOURCE_DIR}/cmake/CompilerIdentity.cmake
  COMMENT "Hashing the compiler's sources"
  VERBATIM)
add_custom_target(gems_compiler_identity DEPENDS ${identity})
add_dependencies(gems_generated gems_compiler_identity)

gems_part(gems_protocol SOURCES protocol.cpp ttir_text.cpp USES gems_core)
add_dependencies(gems_protocol gems_compiler_identity)

gems_part(gems_kernel USES gems_device gems_protocol nlohmann_json::nlohmann_json SOURCES
  compiler_client.cpp digest.cpp disk_cache.cpp kernel_cache.cpp launcher.cpp loaded_kernel.cpp
  background.cpp cache_folder.cpp cache_usage.cpp launch_plan.cpp prepared.cpp
  bundle/fields.cpp bundle/format.cpp bundle/identity.cpp bundle/recording.cpp bundle/shelf.cpp
  device_trial.cpp report_buffer.cpp report_text.cpp survey.cpp toolchain.cpp ttir.cpp
  language/across_lanes.cpp language/arithmetic.cpp language/casts.cpp language/control_flow.cpp
  language/debug.cpp language/descriptor.cpp language/memory.cpp language/operands.cpp
  language/products.cpp language/random.cpp language/shapes.cpp language/sorting.cpp
  language/trace.cpp language/types.cpp)
gems_seldom_run(cache_usage.cpp bundle/fields.cpp bundle/format.cpp bundle/recording.cpp)
