cmake_minimum_required(VERSION 3.25)
project(DataParallel LANGUAGES CXX)

find_package(Gems REQUIRED COMPONENTS mpi)

add_executable(data_parallel main.cpp)
target_link_libraries(data_parallel PRIVATE Gems::mpi)
