# test_mpi.py starts this under mpirun, so ctest does not know it.
add_executable(mpi_test mpi_test.cpp)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED QUIET COMPONENTS CXX)
target_link_libraries(mpi_test PRIVATE Gems::mpi MPI::MPI_CXX GTest::gmock_main)
target_include_directories(mpi_test PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(mpi_test PRIVATE -O1)
set_target_properties(mpi_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

gems_outside_sources(data_parallel Gems::mpi ${PROJECT_SOURCE_DIR}/examples/data_parallel/main.cpp)
