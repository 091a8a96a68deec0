gems_part(gems_c USES gems_registry SOURCES
  ahead.cpp arguments.cpp boundary.cpp devices.cpp direct.cpp dl_devices.cpp dl_tensors.cpp host.cpp
  operators.cpp streams.cpp)
target_include_directories(gems_c SYSTEM PRIVATE ${GEMS_DLPACK_INCLUDE_DIR})
set_source_files_properties(boundary.cpp PROPERTIES
                            COMPILE_DEFINITIONS GEMS_VERSION="${PROJECT_VERSION}")
