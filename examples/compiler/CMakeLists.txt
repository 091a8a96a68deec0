cmake_minimum_required(VERSION 3.25)
project(TinyCompiler LANGUAGES CXX)

find_package(Gems REQUIRED)
find_package(Threads REQUIRED)

add_executable(tiny_compiler executable.cpp graph.cpp main.cpp)
target_link_libraries(tiny_compiler PRIVATE Gems::gems Threads::Threads)
