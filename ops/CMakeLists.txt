# ops/FAMILY/operators.cpp defines gems::ops::FAMILY::install(), and vendors/NAME/ops/install.cpp
# defines gems::vendors::NAME::install().
gems_list_builtins(builtin_operators "void install(Registry& registry)"
                   "  FOLDER::install(registry);\n" */operators.cpp
                   ${PROJECT_SOURCE_DIR}/vendors/*/ops/install.cpp)
# ops/FAMILY/samples.cpp, if there is one, gives the calls that `gems check` makes.
gems_list_builtins(builtin_samples "void add_samples(conformance::SampleBook& book)"
                   "  FOLDER::add_samples(book);\n" */samples.cpp)
file(GLOB sources CONFIGURE_DEPENDS */*.cpp ${PROJECT_SOURCE_DIR}/vendors/*/ops/*.cpp)
gems_part(gems_ops USES gems_registry
          SOURCES ${sources} ${PROJECT_BINARY_DIR}/generated/builtin_operators.cpp
                  ${PROJECT_BINARY_DIR}/generated/builtin_samples.cpp)
# Only `gems check` runs these.
list(FILTER sources INCLUDE REGEX "/samples\\.cpp$")
gems_seldom_run(${sources})
