# The suites build these as projects of their own, against the package. A target that is never built
# gives the linter their flags.
function(gems_outside_sources name library)
  add_library(${name}_sources OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name}_sources PRIVATE ${library})
  set_target_properties(${name}_sources PROPERTIES C_STANDARD 11)
endfunction()

gems_outside_sources(toy Gems::plugin ${PROJECT_SOURCE_DIR}/examples/vendor/toy.c)
target_compile_options(toy_sources PRIVATE -Wno-unused-parameter)
file(GLOB compiler_example CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/compiler/*.cpp)
gems_outside_sources(tiny_compiler Gems::gems ${compiler_example})
file(GLOB gpt2_example CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/gpt2/*.cpp)
gems_outside_sources(gpt2 "Gems::gems;nlohmann_json::nlohmann_json" ${gpt2_example})
file(GLOB lessons CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/lessons/*.c*)
gems_outside_sources(lessons Gems::gems ${lessons})
if(TARGET gems_mpi)
  gems_outside_sources(consumer Gems::mpi consumer/main.cpp)
endif()
