# vendors/NAME/driver.cpp defines gems::vendors::NAME::driver().
file(GLOB driver_sources CONFIGURE_DEPENDS */*.cpp)
gems_list_builtins(builtin_drivers "const gems_driver& driver()" "&FOLDER::driver(), " */driver.cpp)
gems_part(gems_drivers USES gems_core
          SOURCES ${driver_sources} ${PROJECT_BINARY_DIR}/generated/builtin_drivers.cpp)
