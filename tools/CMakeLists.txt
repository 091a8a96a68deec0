add_subdirectory(gems/files)
if(GEMS_BUILD_COMPILER)
  add_subdirectory(gems-compiler)
endif()
