add_subdirectory(gems/files)
