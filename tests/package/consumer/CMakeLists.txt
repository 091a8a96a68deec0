cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

find_package(Gems 0.1 REQUIRED COMPONENTS mpi)

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE Gems::gems Gems::mpi)
