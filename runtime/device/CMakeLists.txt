include(${PROJECT_SOURCE_DIR}/cmake/EmbedVendors.cmake)
gems_embed_vendors(${PROJECT_BINARY_DIR}/generated/builtin_vendors.inc)

gems_part(gems_detector USES gems_core SOURCES
  detect.cpp detector.cpp probe.cpp quick_check.cpp run_commands.cpp system.cpp vendor_record.cpp
  vendor_toml.cpp)
gems_part(gems_device USES gems_detector SOURCES device.cpp)
