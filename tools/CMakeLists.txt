add_subdirectory(gems)
if(GEMS_BUILD_COMPILER)
  add_subdirectory(gems-compiler)
endif()
