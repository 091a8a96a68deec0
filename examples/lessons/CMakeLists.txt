cmake_minimum_required(VERSION 3.25)
project(Lessons LANGUAGES C CXX)

find_package(Gems REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM lesson)
  add_executable(${lesson} ${source})
  target_link_libraries(${lesson} PRIVATE Gems::gems)
endforeach()
