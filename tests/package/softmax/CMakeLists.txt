cmake_minimum_required(VERSION 3.25)
project(Softmax LANGUAGES C)
if(SOURCE STREQUAL softmax.cpp)
  enable_language(CXX)
endif()

find_package(Gems 0.1 REQUIRED)

add_executable(softmax ${SOURCE})
target_link_libraries(softmax PRIVATE Gems::gems)
