# ops/FAMILY/operators.cpp defines gems::ops::FAMILY::install(), and vendors/NAME/ops/install.cpp
# defines gems::vendors::NAME::install().
gems_list_builtins(builtin_operators "void install(Registry& registry)"
                   "  FOLDER::install(registry);\n" */operators.cpp
                   ${PROJECT_SOURCE_DIR}/vendors/*/ops/install.cpp)
file(GLOB sources CONFIGURE_DEPENDS */*.cpp ${PROJECT_SOURCE_DIR}/vendors/*/ops/*.cpp)
gems_part(gems_ops USES gems_registry
          SOURCES ${sources} ${PROJECT_BINARY_DIR}/generated/builtin_operators.cpp)
